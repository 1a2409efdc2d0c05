"""`make results` and `make card`, with made-up guests."""

import shutil
from collections import Counter

import pytest
from scorecards import CHECKOUT, Checkout

from bench import cases, publishing, traces
from strata.system import cache

REAL_FAMILIES = cases.FAMILIES
PAGES = (publishing.PAGE, publishing.README, publishing.PLOT, publishing.LETTER)


@pytest.fixture
def checkout(tmp_path, empty_cache, monkeypatch):
    made = Checkout(tmp_path / "checkout")
    made.set_up(monkeypatch)
    return made


def test_every_page_is_written_from_the_stored_card(checkout):
    assert checkout.run("results").exit_code == 0
    written = {page: checkout.text(page) for page in PAGES}
    assert "| fio | seconds | 1 | 1 | 1 | 0.50 | 0.50-0.50 | 1.00 |" in written[publishing.PAGE]
    assert "| Servers | **0.50** | 0.50 (fio) |" in written[publishing.README]
    assert "fio on a cloud volume (50%)" in written[publishing.README]
    assert written[publishing.LETTER].splitlines()[1].split() == ["Servers", "0.50", "0.50"]
    commit = checkout.git("rev-parse", "--short=7", "HEAD")
    assert all(commit in text for text in written.values())

    checkout.git("checkout", ".")
    checkout.run("pages")
    assert {page: checkout.text(page) for page in PAGES} == written
    assert not checkout.booted


def test_a_change_to_the_engine_reruns_only_strata_and_one_to_its_hooks_all(checkout):
    checkout.run("results")
    # The case that is in two families runs once.
    assert Counter(checkout.booted) == {"strata": 7, "mglru": 7, "classic": 7}
    checkout.commit()
    checkout.run("results")
    assert not checkout.booted
    checkout.edit("mm/strata/reclaim.c")
    checkout.run("results")
    assert Counter(checkout.booted) == {"strata": 7}
    assert checkout.card().commit.endswith("-dirty")
    checkout.edit("hooks/*")
    checkout.run("results")
    assert len(checkout.booted) == 21


def test_the_stored_card_has_the_stock_runs_for_another_machine(checkout):
    checkout.run("results")
    shutil.rmtree(cache.directory("scorecard"))
    checkout.edit("mm/strata/reclaim.c")
    checkout.run("results")
    assert Counter(checkout.booted) == {"strata": 7}


def test_an_interrupted_command_goes_on_where_it_stopped(checkout):
    def interrupt():
        if len(checkout.booted) == 5:
            raise KeyboardInterrupt

    checkout.after_each_boot = interrupt
    assert checkout.run("results").exit_code == 1
    assert not checkout.git("status", "--porcelain")
    checkout.after_each_boot = lambda: None
    checkout.run("results")
    assert len(checkout.booted) == 16


def test_the_first_tier_alone_leaves_no_figure_of_another_commit(checkout):
    checkout.run("results")
    assert "Large" in checkout.text(publishing.PAGE)
    checkout.run("results", "--tier=1")
    assert not any("### Large" in checkout.text(page) for page in PAGES)


def test_a_change_during_the_runs_writes_nothing(checkout):
    checkout.after_each_boot = lambda: checkout.edit("mm/strata/reclaim.c")
    assert "the source changed" in checkout.run("results").output
    assert not (checkout.root / publishing.CARD).exists()


def test_a_page_without_its_block_leaves_all_as_they_were(checkout):
    (checkout.root / publishing.README).write_text(
        "<!-- headline -->\n<!-- summary --><!-- end -->"
    )
    checkout.commit()
    assert "has no block from <!-- headline -->" in checkout.run("results").output
    assert not checkout.git("status", "--porcelain")


def test_the_whole_card_fits_its_pages_and_names_no_path(checkout, monkeypatch):
    (stand_in := checkout.root / "trace").write_text("1\n2\n")
    monkeypatch.setattr(cases, "FAMILIES", REAL_FAMILIES)
    small = f"trace:file={stand_in}"
    monkeypatch.setattr(traces, "supplied", lambda it, *_: small if "trace:" in it else it)
    monkeypatch.setattr("strata.system.host.memory_bytes", lambda: 2**40)
    monkeypatch.setattr("strata.machine.vm.identity", repr)
    checkout.times["strata"] = 1.5
    assert checkout.run("results").exit_code == 0
    assert len(checkout.text(publishing.README).splitlines()) < 100
    assert len(checkout.text(publishing.PAGE).splitlines()) < 400
    assert max(map(len, checkout.text(publishing.LETTER).splitlines())) <= 72
    assert not any(str(path) in checkout.text(publishing.CARD) for path in (CHECKOUT, stand_in))


@pytest.mark.parametrize(
    ("times", "status", "moved"),
    [
        ([1.2, 1.21, 1.19], 3, "worse"),
        ([0.8, 0.81, 0.79], 0, "better"),
        ([1.2, 0.9, 1.1], 0, ""),
        ([1.005] * 3, 0, ""),
        ([1, None, 1], 3, "worse"),
    ],
)
def test_the_quick_card_fails_on_a_loss_beyond_the_noise(checkout, times, status, moved):
    checkout.edit("mm/strata/reclaim.c")
    checkout.times["strata"] = times
    done = checkout.run("card")
    assert done.exit_code == status
    assert f"{int(bool(moved))} of 1 figures moved" in done.stdout
    assert moved in done.stdout.splitlines()[2]
    assert len(checkout.booted) == 6


def test_the_quick_card_takes_a_commits_runs_from_its_scorecard(checkout):
    checkout.run("results")
    checkout.edit("mm/strata/reclaim.c")
    checkout.commit()
    checkout.times["strata"] = 0.25
    assert "| time | 0.50 |" in checkout.run("card", "--since=HEAD~").stdout
    assert checkout.booted == ["strata"] * 3


def test_a_mechanism_is_judged_on_the_cases_that_are_named(checkout):
    done = checkout.run("card", "--without=tiers", "RING")
    assert done.stdout.splitlines()[2].startswith("| Loops: ring |")
    assert len(checkout.booted) == 6


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--since=nowhere"], "has no commit 'nowhere'"),
        (["--without=luck"], "there are ADMISSION"),
        (["oracle"], "no family or case has 'oracle'"),
    ],
)
def test_the_quick_card_refuses_what_does_not_exist(checkout, words, cause):
    assert cause in checkout.run("card", *words).output
    assert not checkout.booted
