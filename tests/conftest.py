import os
import signal

import pytest

from strata.kbuild import build, source

# A background job ignores SIGINT, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def linux():
    """The source that is under test: STRATA_LINUX, or the newest series."""
    return source.get(os.environ.get("STRATA_LINUX"), print)


@pytest.fixture(scope="session")
def kernel(linux):
    return build.build(linux)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STRATA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
