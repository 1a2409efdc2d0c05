"""The `trace` workload's input: page numbers for guest/replay.c."""

from collections.abc import Mapping
from pathlib import Path

from strata.system.errors import StrataError
from strata.workloads import patterns, traces
from strata.workloads.amounts import Value
from strata.workloads.patterns import Pages


def accesses(values: Mapping[str, Value], seed: int) -> Pages:
    # A user's file with input = "trace" need not have the optional parameters.
    first, skip = int(values["first"]), int(values.get("skip", 0))
    end = skip + first if first else 0
    if values["file"]:
        path = Path(str(values["file"])).expanduser()
        keys = traces.read(path, str(values["format"]), end, str(values["column"]))
    else:
        skew = float(values.get("skew", patterns.DEFAULT_SKEW))
        seed += int(values.get("reseed", 0))
        keys = patterns.generate(str(values["pattern"]), seed, float(values["scale"]), skew)
    if skip >= keys.size:
        raise StrataError(f"skip={skip} leaves none of the trace's {keys.size:,} keys")
    return traces.to_pages(keys[skip : end or None], int(values["block"]))


def prepare(values: dict[str, Value], seed: int) -> dict[str, bytes]:
    """Return the guest's files, and add what the script must know of them to `values`."""
    pages = accesses(values, seed)
    count = int(pages.max()) + 1
    values.update(pages=count, accesses=pages.size)
    # Compressed pages and the shadow of each page, and a file system's disk.
    values.update(overhead=count * 256)
    if values.get("fs") == "ext4":
        values.update(overhead=count * 4600 + 64 * 2**20)
    return {"trace": pages.astype("<u4").tobytes()}
