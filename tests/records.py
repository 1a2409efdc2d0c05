"""Made-up results, for the tests of what reads them."""

from strata.comparison.results import Result

BASE = {
    "case": "fio",
    "workload": "fio",
    "parameters": {},
    "seed": 1,
    "kernel": "7.3.8",
    "build": "0",
    "clock": "virtual",
    "unit": "reads",
    "oom_kills": 0,
    "pages_swapped_in": 0,
    "pages_swapped_out": 0,
    "seconds": 1,
    "cpu_seconds": 0.5,
}


def result(engine, pages_read, throughput, **changes):
    return Result(**BASE | changes, engine=engine, pages_read=pages_read, throughput=throughput)
