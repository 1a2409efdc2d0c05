"""One boot of the soak, and whether it passed."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from soak import bpf, features, mix
from soak.features import FEATURES
from strata.kbuild.build import Kernel
from strata.machine import initramfs, qemu, vm
from strata.machine.job import Job
from strata.system import host
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.workloads.programs import bundle, packages

HERE = Path(__file__).parent
CPUS = 4
# The kernel and its checks keep over 300 MiB of this, and cannot use the movable blocks.
NODE_MIB = (384, 128)
# On each node, besides. It is one memory block, which can be taken offline.
DIMM_MIB = 128
# To boot, and for the steps that are under way when the time is up.
GRACE_SECONDS = 1200
# On a busy host.
STEP_SECONDS = 300

# Each with its Debian package.
_PROGRAMS = {
    "stress-ng": "stress-ng",
    "fio": "fio",
    "mkfs.ext4": "e2fsprogs",
    "swapon": "mount",
    "bpftool": "bpftool",
}

FEATURE_EVENTS = tuple(f"{name}_{how}" for name in FEATURES for how in ("limited", "crowded"))
# What a soak must have made happen, by the names that the guest counts it under.
EVENTS = (
    *("mangle_verified", "fio_verified", "stress_ng_verified"),
    *("pgsteal_anon", "pgsteal_file", "pgsteal_kswapd", "pswpin", "zswpin"),
    *("unevictable_pgs_mlocked", "pglazyfreed", "thp_split_page", "pgmigrate_success"),
    *("compact_isolated", "pgdemote_kswapd", "memory_offlined", "swapoff", "cgroup_removed"),
    *("switches", "aged_by_command", "walk_young", "dropped", "idle_in_runs", "heat_program"),
    *("refault_discounted", "overlooked", "seconds_stalled"),
    *("allocations_failed", "disk_error", "swap_write_error"),
    *FEATURE_EVENTS,
)


def run(kernel: Kernel, seed: int, seconds: int, out: Path) -> Counter[str]:
    """Returns how often each of EVENTS happened. Any failure names the seed."""
    lanes = mix.lanes(seed)
    command = f"run_lanes {seconds} {' '.join(lanes)}"
    return _boot(kernel, _job(seed, lanes, command, seconds, FEATURES), out)


def follow(
    kernel: Kernel, seed: int, steps: Sequence[str], names: Collection[str], out: Path
) -> Counter[str]:
    """Like a round, but of these steps alone and to their end, with the named features ready."""
    lanes = {"only": "".join(f"{step}\n" for step in steps)}
    return _boot(kernel, _job(seed, lanes, "lane only", STEP_SECONDS * len(steps), names), out)


def require(events: Mapping[str, int], names: Iterable[str] = EVENTS) -> None:
    if missing := [name for name in names if not events.get(name)]:
        raise StrataError(f"nothing failed, but it never came to {', '.join(missing)}")


def _boot(kernel: Kernel, job: Job, out: Path) -> Counter[str]:
    seed = job.seed
    try:
        outcome = vm.boot(kernel.image, job, out / f"seed-{seed}")
        if outcome.oom_kills:
            classic = replace(job, engine=Engine.CLASSIC)
            theirs = vm.boot(kernel.image, classic, out / f"seed-{seed}-classic")
            cause = "as it was" if theirs.oom_kills else "though it was not"
            raise StrataError(
                f"a process was OOM-killed, {cause} under the classic LRU",
                outcome.directory / "console.log",
            )
        if outcome.status:
            said = outcome.output("stderr").strip().splitlines()
            raise StrataError(" / ".join(said[-3:]), outcome.directory / "stderr")
    except StrataError as error:
        raise StrataError(f"seed {seed}: {error}") from error
    return Counter({name: int(outcome.figures.get(f"event:{name}", 0)) for name in EVENTS})


def _job(
    seed: int, lanes: Mapping[str, str], command: str, seconds: int, names: Collection[str]
) -> Job:
    files = {f"lane-{name}": steps.encode() for name, steps in lanes.items()}
    files |= {path.name: path.read_bytes() for path in HERE.glob("*.sh")}
    files |= features.files()
    files["mangle"] = mangle_program()
    files["crowd"] = initramfs.static_program(HERE / "crowd.c")
    files["pay_last.o"] = bpf.compiled(bpf.EXAMPLE.read_text())
    arguments = [argument for name in names for argument in FEATURES[name].kernel_arguments]
    script = initramfs.assignments({"PROGRAMS": f"/host{_programs()}"})
    script += f". /job/machine.sh\nset_up {' '.join(names)}\n{command}\nreport_events\n"
    return Job(
        script,
        memory_bytes=sum(NODE_MIB) * 2**20,
        cpus=CPUS,
        parallel=True,
        yields=True,
        cgroup_version=1 + seed % 2,
        seed=seed,
        timeout_seconds=seconds + GRACE_SECONDS,
        files=files,
        kernel_arguments=("memhp_default_state=online_movable", *arguments),
        qemu_arguments=_hardware(),
    )


def _hardware() -> tuple[str, ...]:
    words = [*qemu.two_tiers(NODE_MIB, CPUS)]
    words += ["-m", f"slots=2,maxmem={sum(NODE_MIB) + 2 * DIMM_MIB}M"]
    for node in (0, 1):
        words += ["-object", f"memory-backend-ram,id=dimm{node},size={DIMM_MIB}M"]
        words += ["-device", f"pc-dimm,memdev=dimm{node},node={node}"]
    # Two for swap, one for ext4 and one for btrfs. What is written goes to a file on the host.
    for _ in range(4):
        words += ["-drive", "if=virtio,driver=null-co,size=1G,read-zeroes=on,snapshot=on"]
    return tuple(words)


def _programs() -> Path:
    wanted = dict(_PROGRAMS)
    for needs in FEATURES.values():
        wanted |= needs.programs
    absent = [package for program, package in wanted.items() if not host.find(program)]
    overlay = packages.debian(absent, print).root if absent else None
    return bundle.make(list(wanted), [], bundle.Places(overlay=overlay))


def mangle_program() -> bytes:
    return initramfs.static_program(HERE / "mangle.c")
