"""The standard selections of workloads."""

from strata.workloads import DEFAULT_SELECTION

_QUICK = (*DEFAULT_SELECTION, "tenants", "memcached", "mysql", "app-switch")

SUITES = {
    "quick": _QUICK,
    "ordinary": ("ordinary",),
    "full": (
        *_QUICK,
        "trace:pattern=zipf",
        "trace:pattern=scan",
        "fio:via=io_uring,access=uniform,reads=50000",
        "fio:via=mmap,access=uniform,reads=50000",
        "fio:via=mmap,skew=1.2,reads=800000",
        "mongodb",
        "compile",
        "node",
    ),
}
