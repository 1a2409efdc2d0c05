"""The parts of `make results` that need no guest."""

import re

import numpy as np
import pytest
from records import result

from bench import cases, document, ideal, lab, sections, tables
from bench.sections.contention import LockStat, parse
from strata import workloads
from strata.kbuild import engine
from strata.system.errors import StrataError


def test_belady_matches_a_search_of_the_future():
    pages = np.random.default_rng(1).integers(0, 300, 3000)
    future, resident, misses = pages.tolist(), set(), 0
    while future:
        page = future.pop(0)
        if page not in resident:
            misses += 1
            if len(resident) == 100:
                next_use = {each: at for at, each in reversed(list(enumerate(future)))}
                resident.remove(max(resident, key=lambda each: next_use.get(each, len(future))))
            resident.add(page)
    counts = ideal.misses(pages, 100)
    assert counts["Belady"] == misses
    assert all(counts[name] > misses for name in ("ARC", "LIRS", "S3-FIFO"))


class MadeUpLab:
    """Strata reads half of what the better stock engine does, and an ablation twice that."""

    def compare(self, folder, requests, engines=lab.ENGINES, options=(), linux="7.3"):
        ablations = re.findall(r"--contender=(\w+)", " ".join(options))
        reads = {"strata": 100, "mglru": 200, "classic": 400}
        runs = {name: result(name, reads[name], 1) for name in engines}
        runs |= {name: result("strata", 200, 1) for name in ablations}
        return dict.fromkeys(requests, runs)


@pytest.mark.parametrize(
    ("section", "row"),
    [
        ("sizes", "| gli | 100 (0.50) | 100 (0.50) | 100 (0.50) |"),
        ("mapped", "| Geometric mean | **0.500** | **0.500** | **0.500** |"),
        ("large", "| loop | 100 | 200 | 400 | 0.500 |"),
        ("variants", "| Geometric mean |  |  |  | **0.500** |"),
        ("rules", "| Tiers | 2.000 | 2.000 | 2.000 | 2.000 | 2.000 |"),
        ("aging", "| Look-around | 2.000 | 1.000 | 2.000 | 1.000 |"),
    ],
)
def test_a_section_tabulates_its_ratios(section, row):
    assert row in sections.SECTIONS[section](MadeUpLab()).splitlines()


def test_only_the_named_block_is_replaced(tmp_path):
    page = tmp_path / "page.md"
    text = "a <!-- one -->old<!-- end --> b <!-- open --> c <!-- two -->kept<!-- end -->"
    page.write_text(text)
    document.replace_block(page, "one", "new")
    changed = page.read_text()
    assert changed == text.replace("old", "\n\nnew\n\n")
    for name in ("open", "absent"):
        with pytest.raises(StrataError, match=name):
            document.replace_block(page, name, "new")
    assert page.read_text() == changed


def test_a_killed_stock_engine_is_shown_and_is_no_baseline():
    runs = {
        "strata": result("strata", 50, 1),
        "mglru": result("mglru", 100, 1),
        "classic": result("classic", 10, None, oom_kills=1),
    }
    table = tables.against_stock("Case", {"a": runs}, tables.misses)
    assert "| a | 50 | 100 | OOM-killed | 0.500 |" in table.splitlines()
    with pytest.raises(StrataError, match="no ratio"):
        tables.ratio(runs | {"strata": runs["classic"]}, tables.misses)


def test_every_request_is_one_case():
    groups = [cases.NINE, cases.LARGE, cases.VARIANTS, cases.APPLICATIONS, cases.COSTS]
    groups += [*cases.SIZES.values(), *cases.MAPPED.values(), cases.PROFILED, cases.SWAPPINESS]
    for request in (request for group in groups for request in group.values()):
        assert len(list(workloads.parse(request))) == 1


def test_an_ablation_turns_off_its_own_bit():
    assert "STRATA_ADMISSION,\n\tSTRATA_FILLING," in engine.files()["mm/strata/strata.h"]
    assert lab.without("FILLING").endswith("boot=strata_disabled=2")


def test_lock_statistics_are_read_by_their_columns():
    figures = " ".join(f"{column:12.2f}" for column in range(12))
    text = f"&zone->lock: {figures}\n  &lruvec->lru_lock: {figures}\n  &lruvec->lru_lock 7 [<0>]\n"
    assert parse(text) == LockStat(contentions=1, wait_us=4, acquisitions=7, hold_us=10)
    with pytest.raises(StrataError, match="no line"):
        parse("")
