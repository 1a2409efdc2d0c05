"""The names that `import strata` supports."""

import re
import runpy
import typing
from pathlib import Path

import strata

PAGE = Path(__file__).parents[2] / "docs/development.md"


def test_the_docs_list_the_supported_names():
    section = PAGE.read_text().partition("## The supported interface")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)", first_cells)) == sorted(strata.__all__)


def test_a_type_checker_sees_what_a_script_gets(monkeypatch):
    supported = {name: getattr(strata, name) for name in strata.__all__}
    monkeypatch.setattr(typing, "TYPE_CHECKING", True)
    seen = runpy.run_path(strata.__file__)
    assert {name: it for name, it in seen.items() if callable(it) and name[0] != "_"} == supported
