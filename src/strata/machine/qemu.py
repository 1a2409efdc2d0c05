"""QEMU's command line. Every device is named, so that results do not depend on the host."""

from pathlib import Path

from strata.machine import plugins
from strata.machine.job import Job
from strata.system import host

PORTS = ("stdout", "stderr", "verdict")

_KERNEL_ARGUMENTS = (
    "console=ttyS0",
    "loglevel=5",
    "panic=-1",
    "oops=panic",
    "nokaslr",
    "norandmaps",
    "null_blk.nr_devices=0",
    # Calibration is slow under emulation, and can fail when the host is busy.
    "no_timer_check",
    "tsc=reliable",
    # QEMU can keep running stale code that another CPU has patched. So init starts
    # the other CPUs once the kernel has flipped its static keys.
    "maxcpus=1",
)

# One instruction is one nanosecond. `rep movsb` would copy a page a byte at a time.
_CPU = ("-cpu", "max,la57=off,erms=off,fsrm=off")
_VIRTUAL_TIME = ("-accel", "tcg", "-icount", "shift=0,sleep=off", *_CPU)
_PARALLEL = ("-accel", "tcg,thread=multi", *_CPU)
_KVM = ("-accel", "kvm", "-cpu", "host")


def command(image: Path, job: Job) -> list[str]:
    """To be run in a directory that holds `initramfs`; the output goes to files there."""
    boot = [*_KERNEL_ARGUMENTS, f"strata={job.engine.boot_switch}", *job.kernel_arguments]
    if job.cpus == 1 and not job.kvm:
        # The HPET serves one CPU as well, and calibrating this timer is half of a boot.
        boot.append("nolapic_timer")
    words = [
        # So that QEMU dies with us, however we die.
        *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64"),
        *("-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot"),
        *(_KVM if job.kvm else _PARALLEL if job.parallel else _VIRTUAL_TIME),
        *("-machine", "pc", "-smp", str(job.cpus)),
        *_memory(job),
        *("-rtc", "base=2026-01-01T00:00:00,clock=vm", "-seed", str(job.seed)),
        *("-kernel", str(image), "-initrd", "initramfs", "-append", " ".join(boot)),
        *("-serial", "file:console.log"),
        *("-fsdev", "local,id=host,path=/,security_model=none,readonly=on,multidevs=remap"),
        *("-device", "virtio-9p-pci,fsdev=host,mount_tag=host"),
        *("-device", "virtio-serial-pci,max_ports=4"),
    ]
    for port in PORTS:
        words += ["-chardev", f"file,id={port},path={port}"]
        words += ["-device", f"virtserialport,chardev={port},name={port}"]
    if job.yields and job.parallel and not job.kvm and job.cpus > host.cores():
        words += plugins.qemu_arguments("yield")
    return [*words, *job.qemu_arguments]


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
