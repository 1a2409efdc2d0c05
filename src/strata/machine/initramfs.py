"""The guest's first file system: busybox, our init and load generators, and the job."""

import functools
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from strata.machine import sysroot
from strata.machine.disks import MODELS
from strata.machine.job import Job
from strata.system import cache, host
from strata.system.arch import X86_64, Arch
from strata.system.errors import StrataError
from strata.system.process import new_log, run_logged
from strata.system.shipped import GUEST


def assignments(variables: Mapping[str, object]) -> str:
    """Shell code that exports `variables`, whatever characters their values hold."""
    return "".join(f"export {name}={shlex.quote(str(v))}\n" for name, v in variables.items())


def compile_static(source: Path, program: Path, log: Path, arch: Arch = X86_64) -> None:
    flags = ["-O2", "-Wall", "-D_GNU_SOURCE", "-static", "-s", "-pthread", f"-I{GUEST}"]
    gcc = f"{arch.tool_prefix}gcc"
    run_logged([gcc, *flags, source, "-o", program], log, f"cannot compile {source.name}")


def static_program(source: Path, arch: Arch = X86_64) -> bytes:
    """For a job's files."""
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, source.stem)
        compile_static(source, program, Path(scratch, "log"), arch)
        return program.read_bytes()


def write(job: Job, image: Path) -> None:
    settings = {
        "STRATA": job.engine.boot_switch,
        "LRU_GEN_ENABLED": job.engine.lru_gen_enabled,
        "HEAT": int(job.engine.has_heat),
        "CGROUP_VERSION": job.cgroup_version,
        "SEED": job.seed,
        "HOST_PATH": host.search_path(),
        "GUEST_ARCH": job.arch.name,
        "PAGE_BYTES": job.arch.page_bytes,
        "DISK": job.disk,
        **{f"MODEL_{name}": model.arguments for name, model in MODELS.items()},
    }
    scripts = {"settings": os.fsencode(assignments(settings)), "script": os.fsencode(job.script)}
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        shutil.copytree(_programs(job.arch), root / "bin")
        shutil.copyfile(_busybox(job.arch), root / "bin/busybox")
        shutil.copyfile(GUEST / "init", root / "init")
        shutil.copyfile(GUEST / "lib.sh", root / "lib.sh")
        (root / "job").mkdir()
        for file, content in {**job.files, **scripts}.items():
            (root / "job" / file).write_bytes(content)
        _archive(root, image)


def _archive(root: Path, image: Path) -> None:
    paths = [root, *sorted(root.rglob("*"))]
    for path in paths:
        path.chmod(0o755)
        os.utime(path, (0, 0))
    with image.open("wb") as archive:
        cpio = subprocess.run(
            ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "--reproducible"],
            input="\n".join(str(path.relative_to(root)) for path in paths),
            cwd=root,
            stdout=archive,
            stderr=subprocess.PIPE,
            text=True,
        )
    if cpio.returncode:
        raise StrataError(f"cannot write {image}: {cpio.stderr.strip()}")


def _programs(arch: Arch) -> Path:
    def fill(into: Path) -> None:
        log = new_log(cache.directory("logs") / "guest-programs.log")
        for source in GUEST.glob("*.c"):
            compile_static(source, into / source.stem, log, arch)

    key = cache.digest(path.read_bytes() for path in sorted(GUEST.glob("*.[ch]")))
    return cache.entry(cache.directory("programs") / f"{arch.tool_prefix}{key}", fill)


def _busybox(arch: Arch) -> Path:
    return (
        Path(host.find("busybox") or "busybox") if arch.is_native else sysroot.get() / "bin/busybox"
    )


@functools.cache
def identity(arch: Arch) -> str:
    """Changes whenever the guest's side of the lab does."""
    files = [*sorted(_programs(arch).iterdir()), _busybox(arch), GUEST / "init", GUEST / "lib.sh"]
    return cache.digest([repr(MODELS), *(path.read_bytes() for path in files)])
