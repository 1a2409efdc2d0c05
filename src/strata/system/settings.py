"""The KEY=VALUE,KEY=VALUE lists that follow a workload's or a contender's name."""

import re
from collections.abc import Iterator

from strata.system.errors import StrataError


def split(request: str, settings: str) -> Iterator[tuple[str, str]]:
    # A comma that starts no setting belongs to the value, as in a file's name. So do two.
    for setting in re.split(r"(?<!,),\s*(?=[\w-]+=)", settings) if settings else ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise StrataError(f"{request}: expected KEY=VALUE, not {setting!r}")
        yield key, value
