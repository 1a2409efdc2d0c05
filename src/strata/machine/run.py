"""`strata run`: one of the host's commands, in a guest."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from strata.machine import vm
from strata.machine.job import Job
from strata.system import cache


def run_command(
    image: Path, command: Sequence[str], machine: Job, stdout: BinaryIO, stderr: BinaryIO
) -> int:
    """Pass the command's output on as it comes, and return its exit status."""
    in_guest = ["/bin/sh", "-c", 'cd -- "$0" && exec "$@"', os.getcwd(), *command]
    home = shlex.quote(str(Path.home()))
    script = f"HOME={home} host {shlex.join(in_guest)} 3>&-\n"
    job = replace(machine, script=script, decodes_events=True)
    directory = Path(tempfile.mkdtemp(prefix="run-", dir=cache.directory("logs")))
    sent = {"stdout": 0, "stderr": 0}

    def forward() -> None:
        for port, stream in (("stdout", stdout), ("stderr", stderr)):
            with (directory / port).open("rb") as received:
                received.seek(sent[port])
                shutil.copyfileobj(received, stream)
                sent[port] = received.tell()
            stream.flush()

    status = vm.boot(image, job, directory, on_poll=forward).status
    # After an error the logs stay, since the message names them.
    shutil.rmtree(directory)
    return status
