"""Our plugins for QEMU's emulator, built on first use."""

from pathlib import Path

from strata.system import cache, host
from strata.system.process import new_log, run_logged

_HERE = Path(__file__).parent
# The oldest version of the plugins' interface that QEMU accepts, by the release that raised it.
_INTERFACES = {(0, 0): 1, (9, 0): 2, (11, 1): 7}


def qemu_arguments(name: str, *settings: str) -> tuple[str, ...]:
    return "-plugin", ",".join([f"file={_built(name)}".replace(",", ",,"), *settings])


def _built(name: str) -> Path:
    source = _HERE / f"{name}.c"
    release = tuple(map(int, host.qemu_version().split(".")[:2]))
    version = max(interface for since, interface in _INTERFACES.items() if release >= since)

    def fill(into: Path) -> None:
        flags = ["-O2", "-Wall", "-shared", "-fPIC", f"-DPLUGIN_VERSION={version}"]
        log = new_log(cache.directory("logs") / f"plugin-{name}.log")
        command = ["gcc", *flags, str(source), "-o", str(into / "plugin.so")]
        run_logged(command, log, f"the {name} plugin for QEMU did not build")

    key = cache.digest([source.read_bytes(), (_HERE / "api.h").read_bytes(), str(version)])
    return cache.entry(cache.directory("programs") / key, fill) / "plugin.so"
