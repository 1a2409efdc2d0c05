"""What the scorecard measures. A case's settings are fixed from the stock engines alone."""

from dataclasses import dataclass

from bench.card import Case, Family, Kind, Platform

_DISKS = {"nvme": "NVMe", "cloud": "a cloud volume"}


@dataclass(frozen=True)
class _Server:
    name: str
    request: str
    tail: str
    # More work, so that the run is long enough on NVMe too.
    on_nvme: str
    on_cloud: str = ""


_SERVERS = (
    _Server("PostgreSQL beside a report", "postgresql", "P99 us", "lookups=24000"),
    _Server("RocksDB", "rocksdb:writes=4M", "P99 us", "reads=60000"),
    _Server("SQLite beside grep", "sqlite", "query P99 ms", "lookups=100000"),
    _Server("A log's consumer", "log", "append P99 us", "lag=1G,rate=256M"),
    _Server("MongoDB", "mongodb:threads=1,operations=6000", "read P99 us", ""),
    _Server("MySQL", "mysql:cache=kernel,limit=128M,transactions=4000", "P99 ms", ""),
    _Server("memcached", "memcached", "P99 us", "gets=50000", "gets=50000"),
)


def _with(request: str, settings: str) -> str:
    return request + ("," if ":" in request else ":") + settings if settings else request


def _servers(disk: str, quick: str) -> Family:
    cases = (
        Case(
            name=each.name,
            request=_with(each.request, each.on_nvme if disk == "nvme" else each.on_cloud),
            disk=disk,
            tail=each.tail,
            quick=each.request == quick,
        )
        for each in _SERVERS
    )
    title = f"Servers on {_DISKS[disk]}"
    return Family(title=title, kind=Kind.REAL, cases=tuple(cases), least_seconds=1)


def _phone(
    name: str,
    disk: str,
) -> Case:
    return Case(name=name, request="app-switch", disk=disk, figure="mean launch ms", tail="P90 ms")


def _ordinary(name: str, **more: object) -> Case:
    return Case.model_validate({"name": name, "request": f"ordinary:case={name}", **more})


def _unequal(name: str, **more: object) -> Case:
    given = {"name": name, "request": f"unequal:case={name}", "seeds": 1, **more}
    return Case.model_validate(given)


_COMPILE = Case(name="A kernel build", request="compile", disk="nvme")
_MYSQL = Case(name="MySQL on zram", request="mysql", tail="P95 ms")
_SESSIONS = Case(name="A Python service", request="sessions", tail="P99 us")
_FIO = Case(name="fio", request="fio:reads=100000", disk="nvme")

_ON_ZRAM = Family(
    title="Programs on zram",
    kind=Kind.REAL,
    least_seconds=1,
    cases=(
        _SESSIONS.model_copy(update={"quick": True}),
        _COMPILE,
        _MYSQL,
        Case(name="12 Node.js servers", request="node", disk="nvme", tail="P99 ms"),
        Case(name="stress-ng", request="stress-ng", also="pages_swapped_in"),
    ),
)

_TOOLS = Family(
    title="Everyday tools",
    kind=Kind.REAL,
    cases=(
        Case(name="tar and sha1sum", request="ordinary:case=backup"),
        Case(name="cp and cmp", request="ordinary:case=copy", quick=True),
        Case(name="tar and rm", request="ordinary:case=small-files"),
        Case(name="SQLite's loads", request="ordinary:case=sqlite"),
        Case(name="SQLite's lookups and scans", request="unequal:case=sqlite,limit=48M"),
    ),
)

_FIRST_ARGUED = Family(
    title="The benchmarks of MGLRU and heat",
    kind=Kind.REAL,
    note="MGLRU, its reclaim loop and heat were first argued by these, at far larger sizes."
    " The phone is a model, and not real apps.",
    least_seconds=1,
    cases=(
        Case(name="MongoDB under YCSB-B", request="mongodb", tail="read P99 us", seeds=2),
        Case(
            name="32 Node.js servers and Chromium",
            request="node:servers=32,memory=640M,client=chromium",
            tail="P99 ms",
            seeds=2,
        ),
        _MYSQL,
        Case(name="memcached on a RAM disk", request="memcached:gets=50000", tail="P99 us"),
        _FIO.model_copy(update={"quick": True}),
        _COMPILE,
        _phone("A model phone", "nvme"),
    ),
)

_MODELLED = (
    *(_ordinary(name) for name in ("log-near", "log-far")),
    _ordinary("journal", also="pages_read"),
    *(_ordinary(name) for name in ("follower", "phases", "twice-large", "twice-small")),
    _ordinary("latest", quick=True),
    *(_ordinary(name) for name in ("stream", "two-nodes", "idle-sibling", "mapped-stream")),
    _ordinary("mapped-pieces", also="pages_swapped_in"),
    _ordinary("slow-stick", also="longest wait ms"),
)

_ORDINARY = Family(
    title="Ordinary work",
    kind=Kind.SYNTHETIC,
    note="Models of [work in which recency is mostly right](workloads.md#ordinary-work). The logs"
    " run at a fixed pace. The engine was designed with most of them in view.",
    cases=(*_MODELLED, _phone("A model phone on a cloud volume", "cloud")),
)

_UNEQUAL = Family(
    title="Unequal costs",
    kind=Kind.SYNTHETIC,
    note="[Sets whose misses cost unequally](workloads.md#unequal-costs), for which the engine was"
    " designed. The last two have equal sets on equal disks.",
    cases=(
        *map(_unequal, ("disks", "mapped-disks", "fast-swap", "slow-swap", "even-swap")),
        *map(_unequal, ("hot-heap", "high", "tenants", "hot-table", "lookups", "one-file")),
        _unequal("one-fs", quick=True),
        *(
            Case(
                name=f"swappiness {value}",
                request=f"swappiness:swappiness={value},latency=0",
                also="anon %",
                seeds=1,
            )
            for value in (10, 190)
        ),
    ),
)

_PATTERNS = ("zipf", "loop", "scan", "shift")
_QUARTER = "scale=0.25,limit=16M"

_LOOPS = Family(
    title="Access patterns",
    kind=Kind.SYNTHETIC,
    note="[Loops and random draws](workloads.md#synthetic-loads) in 16 MiB, on which the engine"
    " was tuned. No program is as regular as `loop`.",
    cases=tuple(
        Case(
            name=f"{name} by {via}",
            request=f"trace:pattern={name},via={via},{_QUARTER}",
            seeds=1,
            quick=(name, via) == ("shift", "read"),
        )
        for via in ("read", "mmap")
        for name in _PATTERNS
    ),
)

_TRACES = {
    "sprite": "sprite.trace.gz,block=8",
    "multi2": "multi2.trace.gz,block=8",
    "multi3": "multi3.trace.gz,block=4",
    "cs": "cs.trace.gz,block=16",
    "orm-busy": "orm-busy.trace.xz,format=u32be,first=1000000",
    "web07": "web07.trace.xz,format=u32be,block=2",
    "w106": "w106.trace.xz,format=u32be,first=1000000",
    "OLTP": "OLTP.lis.zst,first=300000",
    **{name: f"{name}.lis.zst,first=100000" for name in ("P2", "P3", "P6")},
}


def _traces(title: str, readahead: str, note: str = "") -> Family:
    cases = (
        Case(
            name=name,
            request=f"trace:file=TRACES/{file},readahead={readahead}",
            seeds=1,
            quick=name == "multi3",
        )
        for name, file in _TRACES.items()
    )
    return Family(title=title, kind=Kind.SYNTHETIC, note=note, cases=tuple(cases))


_CREDITS = """\
Replayed in 64 MiB, from a raw 100 µs disk. The engine was tuned on `sprite`, `multi2` and
`orm-busy`.

- `sprite`, `multi2`, `multi3` and `cs` are the LIRS traces of Song Jiang and Xiaodong Zhang.
  `orm-busy` and `web07` are by Jens Wilke of headissue GmbH, under CC BY 4.0. `w106` is by
  CloudPhysics. All are kept in `ben-manes/caffeine`.
- `OLTP`, `P2`, `P3` and `P6` are from Nimrod Megiddo and Dharmendra S. Modha, "ARC: A Self-Tuning,
  Low Overhead Replacement Cache" (FAST 2003), as kept in `moka-rs/cache-trace`."""

_BESIDE_STREAMS = "tenants:readahead=128K,latency=100"

_CGROUPS = Family(
    title="Many cgroups",
    kind=Kind.SYNTHETIC,
    note="[Tenants](workloads.md#synthetic-loads) with no limits. The streams have readahead.",
    cases=(
        Case(name="A hot tenant beside streams", request=_BESIDE_STREAMS, seeds=2, quick=True),
        Case(name="A mapped one", request=f"{_BESIDE_STREAMS},via=mmap", seeds=2),
        Case(name="32 equal tenants", request="tenants:shape=equal", also="Jain's index", seeds=2),
        Case(
            name="A reader beside 1,000 cgroups",
            request="tenants:shape=many,cgroups=1000",
            also="kswapd ns/page",
            seeds=2,
        ),
    ),
)

_COSTS = {
    "cache": "Reclaiming cache",
    "mapped": "Reclaiming a mapped file",
    "anon": "Reclaiming anon to zram",
    "hit": "A cache hit",
    "fault": "A fault on a cached page",
    "anon-fault": "A fault on new anon memory",
}

_CPU = Family(
    title="CPU",
    kind=Kind.COST,
    cases=tuple(
        Case(
            name=name,
            request=f"cost:of={of}",
            figure="instructions a page",
            seeds=1,
            quick=of == "mapped",
        )
        for of, name in _COSTS.items()
    ),
)

_PROFILED = {
    "Held: reclaiming cache": "cost:of=cache",
    "Held: reclaiming anon": "cost:of=anon",
    "Held: zipf by mmap": f"trace:pattern=zipf,via=mmap,{_QUARTER},latency=0,think=100",
}

_LOCK = Family(
    title="The LRU's lock",
    kind=Kind.COST,
    note="Virtual time hides contention, so the first rows count instructions under `lru_lock`."
    " The others are waits for it between two parallel CPUs, by the debug kernel's"
    " `/proc/lock_stat`. Emulation and that kernel's checks make each hold far longer than on"
    " hardware, so compare the engines and not the times.",
    cases=(
        *(
            Case(
                name=name,
                request=request,
                profile=True,
                figure="instructions under lru_lock a page",
                also="longest lru_lock hold",
                seeds=1,
                quick=request == "cost:of=cache",
            )
            for name, request in _PROFILED.items()
        ),
        *(
            Case(
                name=f"Waited: {load}",
                request=f"BENCH/contention.toml:load={load}",
                platform=Platform(debug=True),
                figure="wait us for 1,000 pages",
                seeds=2,
            )
            for load in ("streams", "reads", "faults")
        ),
    ),
)

_BY_MEMORY = Family(
    title="PostgreSQL by its memory",
    kind=Kind.REAL,
    tier=2,
    is_curve=True,
    note="On a cloud volume, beside a report. Its own buffers keep their size.",
    least_seconds=1,
    cases=tuple(
        Case(name=f"{mib} MiB", request="postgresql", disk="cloud", limit_mib=mib, tail="P99 us")
        for mib in (96, 128, 152, 180, 256)
    ),
)

_LARGE = Family(
    title="Above 1 GiB",
    kind=Kind.SYNTHETIC,
    tier=2,
    note="The classic LRU keeps half of a smaller cgroup inactive, which flatters Strata. These"
    " have 1,040 MiB, and the ordinary ones take up to 10 GiB of the host's.",
    cases=(
        *(
            Case(name=name, request=f"ordinary:case={name},limit=1040M", seeds=1)
            for name in ("phases", "latest", "twice-large", "mapped-stream")
        ),
        *(
            Case(name=name, request=f"trace:pattern={name},scale=16.25,limit=1040M", seeds=1)
            for name in ("scan", "shift")
        ),
    ),
)


def _port(title: str, platform: Platform) -> Family:
    cases = (
        Case(name="SQLite beside grep", request="sqlite", disk="cloud", tail="query P99 ms"),
        _FIO,
        _phone("A model phone", "nvme"),
        *map(_ordinary, ("phases", "latest")),
        *map(_unequal, ("fast-swap", "one-file")),
        *(case for case in _LOOPS.cases if case.name in ("zipf by read", "shift by mmap")),
    )
    moved = (case.model_copy(update={"platform": platform, "quick": False}) for case in cases)
    return Family(title=title, kind=Kind.SYNTHETIC, tier=2, cases=tuple(moved))


FAMILIES = (
    _servers("nvme", quick="postgresql"),
    _servers("cloud", quick="sqlite"),
    _ON_ZRAM,
    _TOOLS,
    _FIRST_ARGUED,
    _BY_MEMORY,
    _ORDINARY,
    _UNEQUAL,
    _traces("Published traces", "128K", _CREDITS),
    _traces("Published traces without readahead", "0"),
    _LOOPS,
    _CGROUPS,
    _LARGE,
    _port("A mix on Linux 6.18", Platform(linux="6.18")),
    _port("A mix on Linux 6.12", Platform(linux="6.12")),
    _port("A mix on arm64", Platform(arch="arm64")),
    _CPU,
    _LOCK,
)
