import pytest

from strata import build
from strata.recipe import DEBUG


@pytest.fixture(scope="session")
def debug_kernel(linux):
    return build.build(linux, recipe=DEBUG)
