"""The record of one run, as it is stored and printed."""

from typing import Literal

from pydantic import BaseModel

from strata.job import Engine


class Result(BaseModel):
    format: Literal[1] = 1
    case: str
    workload: str
    parameters: dict[str, int | float | str]
    engine: Engine
    seed: int
    kernel: str
    build: str
    clock: Literal["virtual", "real"]
    unit: str
    oom_kills: int
    # A run that was OOM-killed has no throughput, and its other figures are of a part.
    throughput: float | None
    pages_read: int | None
    pages_swapped_in: int | None
    pages_swapped_out: int | None
    seconds: float | None
    cpu_seconds: float | None
    # The workload's own figures, by heading.
    extra: dict[str, float] = {}
    # Its finer figures, such as a histogram's buckets.
    details: dict[str, float] = {}
