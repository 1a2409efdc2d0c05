"""What a guest is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from strata.system.arch import X86_64, Arch
from strata.system.engines import Engine


@dataclass(frozen=True)
class Job:
    """A shell script, which has the functions of guest/lib.sh, and the machine to run it on."""

    script: str
    engine: Engine = Engine.STRATA
    memory_bytes: int = 512 * 2**20
    cpus: int = 1
    # Run the CPUs truly in parallel, which gives up virtual time.
    parallel: bool = False
    # A parallel CPU that spins gives up its core, if there are too few. It takes a plugin.
    yields: bool = False
    cgroup_version: int = 2
    seed: int = 1
    timeout_seconds: float = 1800
    # Put in /job.
    files: Mapping[str, bytes] = field(default_factory=dict)
    kernel_arguments: tuple[str, ...] = ()
    qemu_arguments: tuple[str, ...] = ()
    # Run on the hardware, in real time.
    kvm: bool = False
    profile: bool = False
    # Equal NUMA nodes. The CPUs are all on the first.
    nodes: int = 1
    # The model that stands in for every disk.
    disk: str = ""
    # It may run a tool that prints tracepoints by their format files.
    decodes_events: bool = False
    # That of its kernel.
    arch: Arch = X86_64

    @property
    def in_real_time(self) -> bool:
        return self.parallel or self.kvm
