"""The built-in workloads. Each is a TOML file in this directory, and a script beside it."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from strata.errors import StrataError
from strata.initramfs import assignments
from strata.job import Job
from strata.workloads import trace
from strata.workloads.schema import Value, Workload

DIRECTORY = Path(__file__).parent

DEFAULT_SELECTION = ("trace:pattern=loop", "trace:pattern=shift", "fio", "dirty-writer")


@dataclass(frozen=True)
class Case:
    """A workload with a value for each of its parameters."""

    label: str
    name: str
    workload: Workload
    values: dict[str, Value]

    def job(self, seed: int) -> Job:
        values = dict(self.values)
        files = trace.prepare(values, seed) if self.name == "trace" else {}
        guest = self.workload.guest
        memory = guest.memory + sum(map(len, files.values())) * 2
        memory += sum(int(values[name]) for name in guest.memory_grows_by)
        return Job(
            script=assignments(values) + self.workload.script,
            memory_bytes=memory,
            cpus=guest.cpus,
            parallel=guest.parallel,
            cgroup_version=int(values.get("cgroup", 2)),
            seed=seed,
            files=files,
        )


def load_all() -> dict[str, Workload]:
    return {
        path.stem: Workload(
            **tomllib.loads(path.read_text()), script=path.with_suffix(".sh").read_text()
        )
        for path in sorted(DIRECTORY.glob("*.toml"))
    }


def parse(request: str) -> Iterator[Case]:
    """The cases of NAME[:KEY=VALUE,...]. A sweep whose key is not given is several."""
    name, _, settings = request.partition(":")
    known = load_all()
    if name not in known:
        raise StrataError(f"there is no workload {name!r}; there are {', '.join(known)}")
    workload = known[name]
    given = _split(request, settings)
    if unknown := given.keys() - workload.parameters.keys():
        raise StrataError(
            f"{name} has no parameter {min(unknown)!r}; it has {', '.join(workload.parameters)}"
        )
    if {"file", "pattern"} <= given.keys():
        raise StrataError(f"{request}: give a file or a pattern, not both")

    for key, parameter in workload.parameters.items():
        if parameter.sweep and key not in given:
            for step in parameter.sweep:
                yield from parse(f"{name}:{settings}{',' if settings else ''}{key}={step}")
            return

    values = {}
    for key, parameter in workload.parameters.items():
        try:
            values[key] = parameter.parse(given.get(key, parameter.default))
        except ValueError as error:
            raise StrataError(f"{name}: {key}={given.get(key)}: {error}") from error
    yield Case(request, name, workload, values)


def _split(request: str, settings: str) -> dict[str, str]:
    given: dict[str, str] = {}
    # A comma that starts no setting belongs to the value, as in a file's name.
    for setting in re.split(r",\s*(?=[\w-]+=)", settings) if settings else ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise StrataError(f"{request}: expected KEY=VALUE, not {setting!r}")
        if key in given:
            raise StrataError(f"{request}: {key} is given twice")
        given[key] = value
    return given
