"""The `trace` workload's input: page numbers for guest/replay.c."""

from pathlib import Path

from strata import patterns, traces
from strata.workloads.amounts import Value


def prepare(values: dict[str, Value], seed: int) -> dict[str, bytes]:
    """Return the guest's files, and add what the script must know of them to `values`."""
    first = int(values["first"])
    if values["file"]:
        path = Path(str(values["file"])).expanduser()
        keys = traces.read(path, str(values["format"]), first, str(values["column"]))
    else:
        keys = patterns.generate(str(values["pattern"]), seed, float(values["scale"]))
    pages = traces.to_pages(keys[: first or None], int(values["block"]))
    values.update(pages=int(pages.max()) + 1, accesses=pages.size)
    # Compressed pages, and the shadow of each page.
    values.update(overhead=int(values["pages"]) * 256)
    return {"trace": pages.astype("<u4").tobytes()}
