"""The tables of several cgroups on one machine."""

from bench import cases, tables, top
from bench.lab import ENGINES, STOCK, Lab
from bench.tables import markdown, own
from strata.system.engines import Engine


def hot_tenant(lab: Lab) -> str:
    engines, figure = ["strata", "classic-heat", *STOCK], own("hot pages")
    measured = lab.compare("heat", cases.HOT_TENANT, engines)
    return tables.against_stock("Access, readahead, disk delay", measured, figure, engines)


def role_swap(lab: Lab) -> str:
    swap = {"Turnovers of memory": "tenants:shape=swap"}
    measured = lab.compare("heat", swap, ["strata", "classic-heat"])
    return tables.by_contender("Recovery", measured, own("recovery turnovers"), ".2f")


def equal_tenants(lab: Lab) -> str:
    columns = {
        "Reads a second": (tables.throughput, ",.0f"),
        "Jain's index": (own("Jain's index"), ".4f"),
    }
    return tables.by_engine("Tenants", lab.compare("heat", {"32": "tenants:shape=equal"}), columns)


def many_cgroups(lab: Lab) -> str:
    columns = {
        "Direct reclaim, µs": (own("direct us"), ",.0f"),
        "Direct, ns a page": (own("direct ns/page"), ",.0f"),
        "kswapd, ns a page": (own("kswapd ns/page"), ",.0f"),
    }
    return tables.by_engine("Cgroups", lab.compare("heat", cases.MANY_CGROUPS), columns)


def top_refresh(lab: Lab) -> str:
    kernel, rows = lab.kernel(), []
    for name in ENGINES:
        seconds = top.refresh_seconds(kernel, Engine(name), lab.folder("top") / name)
        rows.append([name, *(f"{each:.2f}" for each in seconds), "-"][:3])
    return markdown(["Engine", "Refresh, s", "With `--age`, s"], rows)
