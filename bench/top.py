"""How long `strata top` takes to refresh, by a guest's clock."""

import shlex
import sys
from pathlib import Path

import strata
from strata.kbuild.build import Kernel
from strata.machine import initramfs, vm
from strata.machine.job import Job
from strata.system.engines import Engine
from strata.system.errors import StrataError

CGROUPS = 1000

_REFRESH = """
import time
from strata.top import monitor, view
for aging in (False, True)[: 1 + {can_age}]:
    watching = monitor.Monitor([10, 60, 600], aging)
    watching.sample()
    start = time.monotonic()
    snapshot = watching.sample()
    view.table(view.choose(snapshot.rows, "size", "")[:60], snapshot.windows, 120)
    print(time.monotonic() - start)
    assert len(snapshot.rows) > {cgroups}
"""


def refresh_seconds(kernel: Kernel, engine: Engine, out: Path) -> list[float]:
    """Without --age, and with it if the engine has ages. Each cgroup holds a page of tmpfs."""
    program = _REFRESH.format(can_age=engine != Engine.CLASSIC, cgroups=CGROUPS)
    script = initramfs.assignments({"PYTHONPATH": Path(strata.__file__).parents[1]})
    script += f"""
        for n in $(seq {CGROUPS}); do
            mkdir $CGROUPS/$n; echo 0 >$CGROUPS/$n/cgroup.procs; echo $n >/run/$n
        done
        host {shlex.join([sys.executable, "-c", program])}
    """
    outcome = vm.boot(kernel.image, Job(script, engine), out)
    if outcome.status:
        raise StrataError("top failed", out / "stderr")
    return [float(line) for line in outcome.output("stdout").split()]
