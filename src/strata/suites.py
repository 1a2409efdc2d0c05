"""The standard selections of workloads."""

from strata.workloads import DEFAULT_SELECTION

_QUICK = (*DEFAULT_SELECTION, "tenants", "memcached", "mysql", "app-switch")

SUITES = {
    "quick": _QUICK,
    "full": (
        *_QUICK,
        "trace:pattern=zipf",
        "trace:pattern=scan",
        "fio:via=io_uring,access=uniform",
        "fio:via=mmap,access=uniform",
        "fio:via=mmap,skew=1.2",
        "mongodb",
        "compile",
        "node",
    ),
}
