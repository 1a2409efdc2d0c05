"""The published figures: that they agree, leave nothing out, and say what produced them."""

import json
import re
import shutil
import subprocess
from statistics import geometric_mean

import pytest
from click.testing import CliRunner
from records import result

from bench import cases, command, document, lab, plot, provenance, sections, summary, tables
from strata.comparison import results
from strata.system.errors import StrataError

BLOCKS = document.blocks(document.ROOT / document.PAGE)
PAGES = (document.PAGE, document.README, document.PLOT)
# The cases of each table that has a mean.
AVERAGED = {
    "ordinary": cases.ORDINARY,
    "unequal": cases.UNEQUAL,
    "untuned": cases.UNTUNED,
    "unseen": cases.UNSEEN,
    "ports": cases.PORTED,
    "traces": cases.NINE,
    "sizes": cases.NINE,
    "lts": cases.NINE,
    "mapped": cases.PATTERNS,
    "large": cases.PATTERNS,
    "variants": cases.VARIANTS,
    "applications": cases.APPLICATIONS,
    "nvme": cases.ON_CLOUD,
    "cloud": cases.ON_CLOUD,
    "other_programs": [f"{name}, {disk}" for name in cases.OTHER_PROGRAMS for disk in cases.DISKS],
    "costs": cases.COSTS,
    "hot_tenant": cases.HOT_TENANT,
}
# These have a pair of columns for each size, and rows for the cases' own figures.
BY_SIZE = {"ordinary_sizes": cases.ORDINARY_SIZES, "ordinary_large": cases.ORDINARY_LARGE}


def ratio_in(cell):
    return float(re.findall(r"\d+\.\d+", cell)[0])


def check_feet(block, names):
    """Every column of ratios has every case, the mean of them all, and the worst."""
    columns = {title: c for title, c in document.first_table(block).items() if c[tables.MEAN]}
    assert columns
    for title, column in columns.items():
        assert list(column) == [*names, tables.MEAN, tables.WORST]
        ratios = {name: ratio_in(column[name]) for name in names}
        # The mean was taken before the cells were rounded.
        error = 0.005 if "(" in column[next(iter(names))] else 0.0005
        low, high = (geometric_mean(r + e for r in ratios.values()) for e in (-error, error))
        assert low - 0.0005 <= ratio_in(column[tables.MEAN]) <= high + 0.0005
        worst = (min if title.startswith("Ops/s") else max)(ratios.values())
        figure, name = re.fullmatch(r"\*\*(.+)\*\* \((.+)\)", column[tables.WORST]).groups()
        assert float(figure) == worst == ratios[name]


def test_the_page_has_a_block_for_each_section():
    assert BLOCKS.keys() == {*sections.SECTIONS, command.SUMMARY}
    with_mean = {name for name, block in BLOCKS.items() if tables.MEAN in block}
    assert with_mean == {*AVERAGED, *BY_SIZE, "memory_needed"}


@pytest.mark.parametrize("name", AVERAGED)
def test_a_published_mean_is_of_every_case_and_has_its_worst(name):
    check_feet(BLOCKS[name], AVERAGED[name])


@pytest.mark.parametrize("name", BY_SIZE)
def test_each_size_has_its_mean_of_every_case(name):
    rows = [line.split("|")[1:-1] for line in BLOCKS[name].partition("\n\n")[0].splitlines()]
    for at, names in enumerate(BY_SIZE[name].values(), 1):
        column = (f"|{row[0]}|{row[2 * at]}|" for row in rows if row[2 * at].strip())
        check_feet("\n".join(column), names)


def test_every_table_names_a_clean_commit_and_a_kernel():
    stamp = r"Measured at commits? `[0-9a-f]{7,}`.* on Linux \d+\.\d+\.\d+.*"
    for name, block in BLOCKS.items():
        assert re.fullmatch(stamp, block.splitlines()[-1]), name
        assert provenance.DIRTY not in block.splitlines()[-1], name


@pytest.mark.parametrize("page", [document.README, document.PAGE])
def test_the_headline_is_what_the_tables_give(page):
    assert document.blocks(document.ROOT / page)[command.SUMMARY] == summary.read(BLOCKS).markdown()


def test_the_plot_says_what_the_tables_do():
    # The drawing itself differs between versions of matplotlib.
    def words(svg):
        return re.findall(r">([^<]+)</text>", svg)

    published = words((document.ROOT / document.PLOT).read_text())
    assert published == words(plot.svg(summary.read(BLOCKS)))
    assert any(line.startswith("Measured at commit") for line in published)


def git(root, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", "-C", root, *identity, *arguments], text=True).strip()


def commit(root, path, text):
    (root / path).write_text(text)
    git(root, "add", ".")
    git(root, "commit", "-m", "Change")
    return git(root, "rev-parse", "--short=7", "HEAD")


class Checkout:
    """A repository with the real pages, where `strata compare` makes its results up."""

    def __init__(self, root):
        self.root, self.folders, self.while_running = root, [], lambda: None
        for folder in ("docs", "guest", "kernel"):
            (root / folder).mkdir(parents=True)
        for page in PAGES:
            shutil.copy(document.ROOT / page, root / page)
        for request in (*cases.NINE.values(), *cases.UNTUNED.values(), *cases.UNSEEN.values()):
            for file in re.findall(r"TRACES/([^,]+)", request):
                (root / file).touch()
        git(root, "init")
        self.first = commit(root, "kernel/engine.c", "one")

    def make_results(self, *arguments):
        return CliRunner().invoke(command.main, [f"--out={self.root / 'results'}", *arguments])

    def blocks(self, page=document.PAGE):
        return document.blocks(self.root / page)

    def check_output(self, words):
        """Strata does worse with each case and each seed, so leaving one out shows."""

        def values(option):
            return [word.partition("=")[2] for word in words if word.startswith(f"--{option}=")]

        self.folders += values("out")
        self.while_running()
        requests = [word for word in words[4:] if not word.startswith("--")]
        runs = []
        for at, request in enumerate(requests):
            for seed in range(1, int(*values("runs") or [1]) + 1):
                for engine in values("engine"):
                    pages = 500 + 100 * at + 200 * seed if engine == "strata" else 1000
                    extra = dict.fromkeys(["hot pages", "instructions a page", "elapsed us"], pages)
                    given = {"case": request, "seed": seed, "kernel": "9.9.9", "extra": extra}
                    given["baseline"] = engine in lab.STOCK
                    runs.append(result(engine, pages, 2000 - pages, **given).model_dump())
        return json.dumps(runs)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    made = Checkout(tmp_path)
    monkeypatch.setattr(document, "ROOT", tmp_path)
    monkeypatch.setattr(lab, "subprocess", made)
    monkeypatch.setattr(plot, "svg", lambda headline: headline.stamp)
    return made


@pytest.mark.parametrize("name", AVERAGED)
def test_a_generated_mean_is_of_every_case_and_has_its_worst(checkout, name):
    assert checkout.make_results(f"--traces={checkout.root}", name).exit_code == 0
    block = checkout.blocks()[name]
    check_feet(block, AVERAGED[name])
    assert block.endswith(f"\n\nMeasured at commit `{checkout.first}` on Linux 9.9.9.")


def test_a_table_with_one_trace_missing_is_skipped_whole(checkout):
    (checkout.root / "cs.trace.gz").unlink()
    before = checkout.blocks()["untuned"]
    said = checkout.make_results(f"--traces={checkout.root}", "untuned", "traces").output
    assert "left as they were: untuned." in said
    assert checkout.blocks()["untuned"] == before


def test_a_case_without_a_ratio_is_not_passed_over():
    fine = {name: result(name, 100, 1) for name in lab.ENGINES}
    killed = fine | {"strata": result("strata", 1, None, oom_kills=1)}
    with pytest.raises(StrataError, match="no ratio"):
        tables.score({"a": fine, "b": killed}, tables.misses)


def test_node_counts_by_its_mean_over_the_seeds(checkout):
    checkout.make_results("applications", "node_seeds")
    by_load, by_seed = (
        document.first_table(checkout.blocks()[name])["Ops/s ratio"]
        for name in ("applications", "node_seeds")
    )
    each = [float(by_seed[f"seed {n + 1}"]) for n in range(cases.NODE_SEEDS)]
    assert by_load["node"] == by_seed["Mean"] == f"{sum(each) / len(each):.3f}"
    assert by_seed[tables.WORST] == f"**{min(each):.3f}** (seed {cases.NODE_SEEDS})"


def test_an_interval_is_students_for_the_paired_seeds(checkout):
    checkout.make_results("nvme")
    table = document.first_table(checkout.blocks()["nvme"])
    # Strata is 300, 100, -100, -300 and -500 ahead of 1,000, and t is 2.776 for five runs.
    assert table["Ops/s ratio"]["log"] == "0.900"
    assert table["Ops/s ratio, 95% interval"]["log"] == "0.507 to 1.293"


def test_a_new_table_reaches_the_readme_and_the_plot(checkout):
    checkout.make_results(f"--traces={checkout.root}", "traces")
    rows = checkout.blocks(document.README)[command.SUMMARY].splitlines()
    at = next(at for at, row in enumerate(rows) if row.startswith("| Misses")) + 2
    assert [row.removesuffix(f" `{checkout.first}` |") for row in rows[at : at + 3]] == [
        "| Nine traces by `read()`, in 64 MiB | **1.07** | 1.50 (orm-busy) | 0.70 (zipf) |",
        "| The eight without the loop | **1.11** | 1.50 (orm-busy) | 0.70 (zipf) |",
        "| The five published ones | **1.29** | 1.50 (orm-busy) | 1.10 (sprite) |",
    ]
    for stamp in (rows[-1], (checkout.root / document.PLOT).read_text()):
        assert checkout.first in stamp
        assert "9.9.9" in stamp


def test_without_traces_their_tables_are_named_and_left_whole(checkout):
    needing = ["traces", "textbook", "sizes", "variants", "lts", "rules"]
    done = checkout.make_results(*needing, "large")
    assert done.exit_code == 0
    assert f"Skipped, and left as they were: {', '.join(needing)}." in done.output
    changed = {name for name, block in checkout.blocks().items() if block != BLOCKS[name]}
    assert changed == {"large", command.SUMMARY}
    assert len(checkout.folders) == 1


def test_held_out_is_still_a_name(checkout):
    checkout.make_results(f"--traces={checkout.root}", "held_out")
    assert checkout.first in checkout.blocks()["variants"]


def test_stored_runs_serve_only_the_commit_that_made_them(checkout):
    checkout.make_results("large")
    commit(checkout.root, "docs/other.md", "changes no figure")
    checkout.make_results("large")
    assert checkout.first in checkout.blocks()["large"]
    second = commit(checkout.root, "kernel/engine.c", "two")
    checkout.make_results("large")
    assert second in checkout.blocks()["large"]
    first, again, later = checkout.folders
    assert first == again != later


@pytest.mark.parametrize("path", ["kernel/engine.c", "kernel/new.c"])
def test_uncommitted_changes_are_marked_and_stored_apart(checkout, path):
    (checkout.root / path).write_text("two")
    checkout.make_results("large")
    for block in (checkout.blocks()["large"], checkout.blocks(document.README)[command.SUMMARY]):
        assert f"`{checkout.first}-dirty`" in block
    assert f"{checkout.first}-dirty" in checkout.folders[0]


def test_a_change_during_the_runs_leaves_the_table_alone(checkout):
    checkout.while_running = lambda: (checkout.root / "kernel/engine.c").write_text("two")
    done = checkout.make_results("large")
    assert done.exit_code == 1
    assert "changed during the runs" in done.output
    assert checkout.blocks() == BLOCKS


def test_a_tree_without_history_is_refused(checkout):
    shutil.rmtree(checkout.root / ".git")
    done = checkout.make_results("large")
    assert done.exit_code == 1
    assert "git finds none" in done.output


def test_stock_runs_are_borrowed_only_from_a_commit_that_has_them_all_in_one_setting(checkout):
    out, both = checkout.root / "results", [{"seed": 1}, {"seed": 2}]
    commit(checkout.root, "guest/lib.sh", "another guest")
    partial, other_program, whole = (commit(checkout.root, "kernel/engine.c", n) for n in "abc")

    def store(name, settings):
        (out / name / "fio").mkdir(parents=True)
        for setting in settings:
            file = out / name / "fio" / f"{setting['seed']}.json"
            results.store(result("mglru", 2, 1, **setting), file)

    store(checkout.first, both)
    store(whole + provenance.DIRTY, both)
    store(partial, [{"seed": 1}])
    store(other_program, [{"seed": 1}, {"seed": 2, "programs": {"fio": "4"}}])
    ours = [result("strata", 1, 1, **setting) for setting in both]
    borrower = lab.Lab(None, out, "next", reuses_stock=True)
    assert borrower.stored_beside(ours, "fio", ["mglru"]) == []
    store(whole, [*both, {"seed": 3}])
    assert borrower.stored_beside(ours, "fio", ["mglru", "classic"]) == []
    assert [run.seed for run in borrower.stored_beside(ours, "fio", ["mglru"])] == [1, 2]
    assert borrower.lenders == {whole}


def test_memory_saved_is_against_the_thriftier_stock_engine_and_shows_a_loss(checkout, monkeypatch):
    def size(self, folder, request, *options):
        self.releases.add("9.9.9")
        ours = 110 if request.startswith("log") else 80
        return {"strata": ours * 2**20, "mglru": 120 * 2**20, "classic": 100 * 2**20}

    monkeypatch.setattr(lab.Lab, "size", size)
    assert checkout.make_results("memory_needed").exit_code == 0
    block = checkout.blocks()["memory_needed"]
    check_feet(block, cases.ON_CLOUD)
    saved = document.first_table(block)["Saved"]
    assert (saved["log"], saved["sqlite"]) == ("-10%", "20%")
    assert checkout.blocks(document.README)["memory_needed"] == block
