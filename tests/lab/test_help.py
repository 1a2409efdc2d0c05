import os

import pytest
from command import strata

from strata import cli


@pytest.mark.parametrize("name", cli.strata.commands)
def test_each_command_has_an_example(name):
    assert f"strata {name}" in cli.strata.commands[name].help.partition("Example")[2]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_completion_script_calls_the_command(shell):
    assert f"_STRATA_COMPLETE={shell}_complete" in strata("completion", shell).stdout


@pytest.mark.parametrize(
    ("typed", "offer"),
    [
        ("strata to", "plain,top"),
        ("strata compare fio mem", "plain,memcached"),
        ("strata compare ./my", "file,./my"),
        ("strata build --linux 6", "plain,6.18 plain,6.12"),
    ],
)
def test_completion(typed, offer):
    words = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    run = strata(env={**os.environ, **words, "_STRATA_COMPLETE": "bash_complete"})
    assert run.stdout.split() == offer.split()
