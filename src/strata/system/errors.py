"""The one kind of error that the command reports without a traceback."""

from pathlib import Path


class StrataError(Exception):
    """A failure whose message names its cause, and the log if there is one."""

    def __init__(self, cause: str, log: Path | None = None) -> None:
        super().__init__(f"{cause}\nlog: {log}" if log else cause)
        self.log = log

    def set_in(self, context: str) -> None:
        self.args = (f"{context}: {self}",)


class HostError(StrataError):
    """This machine failed, and not the kernel or the workload that it was given."""
