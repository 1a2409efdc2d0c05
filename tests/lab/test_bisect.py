"""`strata bisect`, on a repository whose Makefile pretends, with guests that read its image."""

import json
import random
import subprocess

import pytest
from click.testing import CliRunner
from records import result

from strata import cli
from strata.comparison import compare
from strata.comparison.bisecting import Bisection
from strata.kbuild import build, source
from strata.kbuild.recipe import Recipe
from strata.system import cache
from strata.system.errors import HostError, StrataError

MAKEFILE = """VERSION = 7
PATCHLEVEL = 9
tinyconfig olddefconfig:
	touch $(O)/.config
bzImage:
	@! grep error: reads
	mkdir -p $(O)/arch/x86/boot $(O)/include/config
	cp reads $(O)/arch/x86/boot/bzImage
	touch $(O)/System.map
	echo pretend >$(O)/include/config/kernel.release
"""


def git(root, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", "-C", root, *identity, *arguments], text=True).strip()


class Repository:
    def __init__(self, root):
        self.root, self.commits, self.booted, self.interrupt_at = root, [], [], None
        root.mkdir()
        git(root, "init")
        (root / "Makefile").write_text(MAKEFILE)

    def grow(self, *contents):
        for text in contents:
            (self.root / "reads").write_text(f"{text}\n")
            (self.root / "number").write_text(str(len(self.commits)))
            git(self.root, "add", ".")
            git(self.root, "commit", "-m", f"Change {len(self.commits)}")
            self.commits.append(git(self.root, "rev-parse", "HEAD"))

    def measure(self, ready, cancel):
        if len(self.booted) == self.interrupt_at:
            raise KeyboardInterrupt
        run, kernel = ready.run, ready.kernel
        self.booted.append(run.name)
        given = {"seed": run.job.seed, "identity": ready.identity, "build": kernel.key}
        made = result(
            "mglru", int(kernel.image.read_text()), 1, contender=run.contender.name, **given
        )
        compare.results.store(made, ready.out / f"{run.name}.json")
        return made

    def bisect(self, *more):
        words = ["bisect", self.commits[0], "HEAD", "dirty-writer", f"--linux={self.root}", "-j1"]
        return CliRunner().invoke(cli.strata, [*words, "--metric=pages_read", "--json", *more])


@pytest.fixture
def repository(tmp_path, empty_cache, monkeypatch):
    made = Repository(tmp_path / "my linux")
    monkeypatch.setattr(compare, "_measure", made.measure)
    return made


def test_it_finds_the_commit_past_a_broken_one_and_touches_nothing(repository):
    repository.grow(*[1000] * 7, "error: broken", "error: broken", 1000, 1000, *[2000] * 5)
    (repository.root / "reads").write_text("my own edit\n")
    before = {path: path.stat().st_mtime_ns for path in repository.root.rglob("*")}
    run = repository.bisect()
    found = json.loads(run.stdout)
    assert (run.exit_code, found["commits"]) == (0, [repository.commits[11]])
    assert "skipped" in [step["verdict"] for step in found["steps"]]
    assert before == {path: path.stat().st_mtime_ns for path in repository.root.rglob("*")}
    assert len([*cache.directory("trees").glob("*/objects")]) == 1


def test_a_broken_neighbour_leaves_two_suspects(repository):
    repository.grow(1000, 1000, "error: broken", 2000)
    run = repository.bisect()
    assert run.exit_code == 3
    assert set(json.loads(run.stdout)["commits"]) == set(repository.commits[2:])


def test_it_resumes_without_repeating_a_run(repository):
    repository.grow(1000, 1000, 1000, 500, 500, 500)
    repository.interrupt_at = 7
    assert repository.bisect().exit_code == 1
    repository.interrupt_at = None
    assert json.loads(repository.bisect().stdout)["commits"] == [repository.commits[3]]
    assert len(set(repository.booted)) == len(repository.booted) > 7


def test_a_full_disk_is_not_held_against_a_commit(repository):
    repository.grow(1000, "error: No space left on device", 2000)
    assert isinstance(repository.bisect().exception, HostError)


@pytest.mark.parametrize(
    ("contents", "more", "cause"),
    [
        ((1000, 1001), (), "do not differ"),
        ((1000, "error: broken"), (), "must both give a figure"),
        ((1000,), (), "must be an ancestor"),
        ((1000, 2000), ("--metric=speed",), "no metric 'speed'"),
    ],
)
def test_what_cannot_be_bisected(repository, contents, more, cause):
    repository.grow(*contents)
    assert cause in str(repository.bisect(*more).exception)


def test_revisions_are_built_from_their_own_files(repository):
    repository.grow(1, 2)
    old, new = (source.at(str(repository.root), each, True) for each in ("HEAD~", "HEAD"))
    kernels = [build.build(each, recipe=Recipe(with_strata=False)) for each in (new, old)]
    assert [each.image.read_text() for each in kernels] == ["2\n", "1\n"]
    assert [each.commit for each in kernels] == repository.commits[::-1]
    (repository.root / "reads").write_text("3\n")
    assert source.get(str(repository.root), print, True).commit == f"{repository.commits[1]}-dirty"
    with pytest.raises(StrataError, match="no commit '--all'"):
        source.at(str(repository.root), "--all")


@pytest.mark.parametrize("seed", range(20))
def test_noise_is_met_with_more_runs(seed):
    noise, culprit = random.Random(seed), 1 + seed % 15
    figures = {
        str(n): [1000 + 300 * (n >= culprit) + noise.gauss(0, 50) for _ in range(9)]
        for n in range(16)
    }

    def suspects(good, bad):
        left = range(max(map(int, good)) + 1, int(bad) + 1)
        return [str(n) for n in sorted(left, key=lambda n: abs(n - left[(len(left) - 1) // 2]))]

    search = Bisection("0", "15", lambda commit, runs: figures[commit][:runs], suspects, 9)
    steps = list(search.steps())
    assert search.left() == [str(culprit)], steps


def test_a_figure_between_the_ends_is_repeated_and_called_unclear():
    figures = {"good": [100] * 5, "middle": [140, 165, 145, 160, 150], "bad": [200] * 5}

    def suspects(good, bad):
        return [each for each in dict.fromkeys(("middle", bad)) if each not in good]

    search = Bisection("good", "bad", lambda commit, runs: figures[commit][:runs], suspects, 5)
    *_, step = search.steps()
    assert (step.runs, bool(step.doubt)) == (5, True)
