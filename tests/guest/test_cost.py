"""What the engine costs, in instructions. Virtual time counts them exactly."""

import json

import pytest
from command import strata

from strata.system.engines import Engine


# Looser than the published figures, since the two series and their compilers differ.
@pytest.mark.parametrize(
    ("of", "better_stock", "bound"),
    [
        ("cache", Engine.CLASSIC, 1.15),
        ("mapped", Engine.CLASSIC, 1.05),
        ("hit", Engine.MGLRU, 1.03),
        ("fault", Engine.CLASSIC, 1.03),
    ],
)
def test_a_page_costs_about_what_it_does_in_a_stock_kernel(workload, of, better_stock, bound):
    ours, theirs = (
        workload(f"cost:of={of},size=32M", engine).extra["instructions a page"]
        for engine in (Engine.STRATA, better_stock)
    )
    assert 300 < ours < bound * theirs


def test_the_profile_agrees_with_the_guests_clock(kernel, tmp_path):
    case = "cost:of=mapped,size=32M"
    run = strata("compare", case, "--engine=strata", "--profile", "--json", "--out", tmp_path)
    figures = json.loads(run.stdout)[0]["extra"]
    counted = figures["kernel instructions a page"]
    assert counted == pytest.approx(figures["instructions a page"], rel=0.1)
    # One walk to ask, and one to unmap.
    assert figures["rmap walks a page"] == pytest.approx(2, rel=0.1)
    assert "shrink_folio_list" in next(tmp_path.glob("logs/*/profile.txt")).read_text()
    if kernel.release.startswith("7."):
        assert 1 / 64 < figures["lru_lock holds a page"] < 0.25
        assert 100 < figures["instructions under lru_lock a page"] < counted / 2
