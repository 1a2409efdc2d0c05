"""Our plugins for QEMU's emulator, built on first use."""

from pathlib import Path

from strata.system import cache, host
from strata.system.process import new_log, run_logged

_HERE = Path(__file__).parent


def qemu_arguments(name: str, *settings: str) -> tuple[str, ...]:
    return "-plugin", ",".join([f"file={_built(name)}".replace(",", ",,"), *settings])


def _built(name: str) -> Path:
    source = _HERE / f"{name}.c"
    version = 1 if int(host.qemu_version().split(".")[0]) < 9 else 2

    def fill(into: Path) -> None:
        flags = ["-O2", "-Wall", "-shared", "-fPIC", f"-DPLUGIN_VERSION={version}"]
        log = new_log(cache.directory("logs") / f"plugin-{name}.log")
        command = ["gcc", *flags, str(source), "-o", str(into / "plugin.so")]
        run_logged(command, log, f"the {name} plugin for QEMU did not build")

    key = cache.digest([source.read_bytes(), (_HERE / "api.h").read_bytes(), str(version)])
    return cache.entry(cache.directory("programs") / key, fill) / "plugin.so"
