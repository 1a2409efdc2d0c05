import pytest

from strata.kbuild import build
from strata.kbuild.recipe import DEBUG


@pytest.fixture(scope="session")
def debug_kernel(linux):
    return build.build(linux, recipe=DEBUG)
