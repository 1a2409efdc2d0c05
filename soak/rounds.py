"""One boot of the soak, and whether it passed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from soak import bpf, mix
from strata.kbuild.build import Kernel
from strata.machine import initramfs, qemu, vm
from strata.machine.job import Job
from strata.system import host
from strata.system.engines import Engine
from strata.system.errors import StrataError
from strata.workloads.programs import bundle, packages

HERE = Path(__file__).parent
CPUS = 4
NODE_MIB = (320, 128)
# On each node, besides. It is one memory block, which can be taken offline.
DIMM_MIB = 128
# To boot, and for the steps that are under way when the time is up.
GRACE_SECONDS = 1200

# What a soak must have made happen, by the names that the guest counts it under.
EVENTS = (
    *("mangle_verified", "fio_verified", "stress_ng_verified"),
    *("pgsteal_anon", "pgsteal_file", "pgsteal_kswapd", "pswpin", "zswpin"),
    *("unevictable_pgs_mlocked", "pglazyfreed", "thp_split_page", "pgmigrate_success"),
    *("compact_isolated", "pgdemote_kswapd", "memory_offlined", "swapoff", "cgroup_removed"),
    *("switches", "aged_by_command", "walk_young", "dropped", "idle_in_runs", "heat_program"),
    *("refault_discounted", "overlooked", "seconds_stalled"),
    *("allocations_failed", "disk_error", "swap_write_error"),
)


def run(kernel: Kernel, seed: int, seconds: int, out: Path) -> Counter[str]:
    """Returns how often each of EVENTS happened. Any failure names the seed."""
    job = _job(seed, seconds)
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


def _job(seed: int, seconds: int) -> Job:
    lanes = mix.lanes(seed)
    example = bpf.compiled(bpf.EXAMPLE.read_text())
    files = {f"lane-{name}": steps.encode() for name, steps in lanes.items()}
    files |= {name: (HERE / name).read_bytes() for name in ("machine.sh", "steps.sh")}
    script = initramfs.assignments({"PROGRAMS": f"/host{_programs()}"})
    script += f". /job/machine.sh\nrun_lanes {seconds} {' '.join(lanes)}\nreport_events\n"
    return Job(
        script,
        memory_bytes=sum(NODE_MIB) * 2**20,
        cpus=CPUS,
        parallel=True,
        yields=True,
        cgroup_version=1 + seed % 2,
        seed=seed,
        timeout_seconds=seconds + GRACE_SECONDS,
        files=files | {"mangle": mangle_program(), "pay_last.o": example},
        kernel_arguments=("memhp_default_state=online_movable",),
        qemu_arguments=_hardware(),
    )


def _hardware() -> tuple[str, ...]:
    # The other chipset's firmware routes interrupts in a loop that times out under KASAN.
    words = ["-machine", "q35", *qemu.two_tiers(NODE_MIB, CPUS)]
    words += ["-m", f"slots=2,maxmem={sum(NODE_MIB) + 2 * DIMM_MIB}M"]
    for node in (0, 1):
        words += ["-object", f"memory-backend-ram,id=dimm{node},size={DIMM_MIB}M"]
        words += ["-device", f"pc-dimm,memdev=dimm{node},node={node}"]
    # Two for swap and one for files. What is written goes to a temporary file on the host.
    for _ in range(3):
        words += ["-drive", "if=virtio,driver=null-co,size=1G,read-zeroes=on,snapshot=on"]
    return tuple(words)


def _programs() -> Path:
    overlay = None if host.find("stress-ng") else packages.debian(["stress-ng"], print).root
    return bundle.make(
        ["stress-ng", "fio", "mkfs.ext4", "swapon", "bpftool"], [], bundle.Places(overlay=overlay)
    )


def mangle_program() -> bytes:
    return initramfs.static_program(HERE / "mangle.c")
