"""QEMU's command line. Every device is named, so that results do not depend on the host."""

from pathlib import Path

from strata.machine import plugins, sysroot, tsc
from strata.machine.job import Job
from strata.system import host

PORTS = ("stdout", "stderr", "verdict")

_KERNEL_ARGUMENTS = (
    "loglevel=5",
    "panic=-1",
    "oops=panic",
    # Only then is a hung task's stack printed at this log level. The run has failed anyway.
    "sysctl.kernel.hung_task_panic=1",
    "nokaslr",
    "norandmaps",
    "null_blk.nr_devices=0",
    "pty.legacy_count=0",
    # QEMU can keep running stale code that another CPU has patched. So init starts
    # the other CPUs once the kernel has flipped its static keys.
    "maxcpus=1",
)

# Putting numbers for the enums in tracepoints' formats is a third of a boot. Only perf and its
# like need them.
_NO_FORMATS = "initcall_blacklist=trace_eval_init"

# Calibration is slow under emulation, and can fail when the host is busy.
_PC_ARGUMENTS = ("console=ttyS0", "no_timer_check", "tsc=reliable")

# One instruction is one nanosecond.
_VIRTUAL_TIME = ("-accel", "tcg", "-icount", "shift=0,sleep=off")
_PARALLEL = ("-accel", "tcg,thread=multi")
_KVM = ("-accel", "kvm")
# `rep movsb` would copy a page a byte at a time.
_PC_CPU = "max,la57=off,erms=off,fsrm=off"


def command(image: Path, job: Job) -> list[str]:
    """To be run in a directory that holds `initramfs`; the output goes to files there."""
    board, its_arguments = _pc(job) if job.arch.is_native else _arm64(job)
    boot = [*its_arguments, *_KERNEL_ARGUMENTS, f"strata={job.engine.boot_switch}"]
    boot += [*[_NO_FORMATS] * (not job.decodes_events), *job.kernel_arguments]
    words = [
        # So that QEMU dies with us, however we die.
        *("setpriv", "--pdeathsig", "KILL", job.arch.qemu),
        *("-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot"),
        *(_KVM if job.kvm else _PARALLEL if job.parallel else _VIRTUAL_TIME),
        *("-smp", str(job.cpus)),
        *_memory(job),
        *("-rtc", "base=2026-01-01T00:00:00,clock=vm", "-seed", str(job.seed)),
        *("-kernel", str(image), "-initrd", "initramfs", "-append", " ".join(boot)),
        *("-serial", "file:console.log"),
        *_shared("host", Path("/")),
        *("-device", "virtio-serial-pci,max_ports=4"),
    ]
    for port in PORTS:
        words += ["-chardev", f"file,id={port},path={port}"]
        words += ["-device", f"virtserialport,chardev={port},name={port}"]
    return [*words, *board, *job.qemu_arguments]


def _pc(job: Job) -> tuple[list[str], list[str]]:
    """QEMU's arguments, and the kernel's."""
    # The older board computes its interrupt routes in ACPI's bytecode, for a sixth of a boot.
    words = ["-machine", "q35,sata=off,smbus=off", "-cpu", "host" if job.kvm else _PC_CPU]
    # The HPET serves one CPU as well, and calibrating this timer is half of a boot.
    boot = [*_PC_ARGUMENTS, *["nolapic_timer"] * (job.cpus == 1 and not job.kvm)]
    if job.parallel and not job.kvm:
        # On a busy host the guest's own calibration can be out by several times, and then
        # so is its clock.
        boot.append(f"tsc_early_khz={tsc.kilohertz()}")
        if job.yields and job.cpus > host.cores():
            words += plugins.qemu_arguments("yield")
    return words, boot


def _arm64(job: Job) -> tuple[list[str], list[str]]:
    words = ["-machine", "virt,gic-version=3", "-cpu", job.arch.cpu]
    # As Android does. A boost is at least a page block, which is then much of a small guest.
    no_boost = ["sysctl.vm.watermark_boost_factor=0"] * (job.arch.page_bytes > 4096)
    return [*words, *_shared("sysroot", sysroot.get())], ["console=ttyAMA0", *no_boost]


def _shared(tag: str, folder: Path) -> list[str]:
    path = str(folder).replace(",", ",,")
    return [
        *("-fsdev", f"local,id={tag},path={path},security_model=none,readonly=on,multidevs=remap"),
        *("-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"),
    ]


def _memory(job: Job) -> list[str]:
    each = -(-job.memory_bytes // (job.nodes * 2**20))
    words = ["-m", f"{each * job.nodes}M"]
    for node in range(job.nodes) if job.nodes > 1 else ():
        its_cpus = "" if node else f",cpus=0-{job.cpus - 1}"
        words += ["-object", f"memory-backend-ram,id=m{node},size={each}M"]
        words += ["-numa", f"node,nodeid={node},memdev=m{node}{its_cpus}"]
    return words


def two_tiers(mebibytes: tuple[int, int], cpus: int = 1) -> tuple[str, ...]:
    """Arguments for two nodes. The second has no CPU, and the firmware's table calls it slow."""
    words = ["-machine", "hmat=on"]
    for node, (latency, bandwidth) in enumerate([(10, "10G"), (100, "1G")]):
        its_cpus = "" if node else f",cpus=0-{cpus - 1}"
        words += ["-object", f"memory-backend-ram,id=m{node},size={mebibytes[node]}M"]
        words += ["-numa", f"node,nodeid={node},memdev=m{node},initiator=0{its_cpus}"]
        link = f"hmat-lb,initiator=0,target={node},hierarchy=memory,data-type=access"
        words += ["-numa", f"{link}-latency,latency={latency}"]
        words += ["-numa", f"{link}-bandwidth,bandwidth={bandwidth}"]
    return tuple(words)
