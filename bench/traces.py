"""The published traces, which are downloaded on first use."""

import re
import shutil
from pathlib import Path

import pooch

from strata.system.errors import StrataError

# In a request, it stands for the folder that has them.
FOLDER = "TRACES"

_GITHUB = "https://raw.githubusercontent.com"
_CAFFEINE = (
    f"{_GITHUB}/ben-manes/caffeine/ccef95542a9181182a60f5c6c33d2a0642c73574"
    "/simulator/src/main/resources/com/github/benmanes/caffeine/cache/simulator/parser"
)
_MOKA = f"{_GITHUB}/moka-rs/cache-trace/ef0a9de8cf0202a1f2fee186a0af497774b0f0a9"

# Where each is, and its SHA-256.
PUBLISHED = {
    "sprite.trace.gz": (
        f"{_CAFFEINE}/lirs",
        "e2613162ee4d5134cf155ae090ccd1613a0a91f45e3a0bd636233b5bb42fc28d",
    ),
    "multi2.trace.gz": (
        f"{_CAFFEINE}/lirs",
        "3576bc20286f4d204a3c2b6647bb691ed9dde9a923a32624e145873ed830dad5",
    ),
    "multi3.trace.gz": (
        f"{_CAFFEINE}/lirs",
        "e1957bb3c49a1e3409fb651dd8fc4273eb144acdc5deb820e7671cb18583dfad",
    ),
    "cs.trace.gz": (
        f"{_CAFFEINE}/lirs",
        "05b8faa3fa5f9818a72ef57fe5502058d3cbf090514133dfc2136a761a8286e6",
    ),
    "orm-busy.trace.xz": (
        f"{_CAFFEINE}/cache2k",
        "0b1d6593387d713c98cc20a5b8c4128eaa983f94dcd70069b032dc1af9c2ceb3",
    ),
    "web07.trace.xz": (
        f"{_CAFFEINE}/cache2k",
        "e50bb13aa66d1cc71877c8ea92c577be0d0ab5b2b4f7a16c87046af1097bd46a",
    ),
    "w106.trace.xz": (
        f"{_CAFFEINE}/cloud_physics",
        "679615d555d3f0c26771b0afd859caeee54e236908cd60105d08b547abadba21",
    ),
    "OLTP.lis.zst": (
        f"{_MOKA}/arc",
        "2a81096104b6de28aae54558b764bb32fe2ac3beb8a7dcdee1259af8798d3531",
    ),
    "P2.lis.zst": (
        f"{_MOKA}/arc",
        "ac686282cd29e715066f7370eecf64c36060218537d51483a7834ad6cf400aed",
    ),
    "P3.lis.zst": (
        f"{_MOKA}/arc",
        "4110048c690756400675b14f200989fae351b62147705dac9637bbcff6d29751",
    ),
    "P6.lis.zst": (
        f"{_MOKA}/arc",
        "b29d69e47631d77e125474918fe4292d614c2139b72fbf1991fa4a1feb6617e7",
    ),
}


def supplied(request: str, given: Path | None, home: Path) -> str:
    """The request for a trace that is now in `home`. It comes from `given` if that is a folder."""
    if not (named := re.search(f"{FOLDER}/([^,]+)", request)):
        return request
    name = named[1]
    origin, digest = PUBLISHED[name]
    copy = (lambda url, into, _: shutil.copyfile(given / name, into)) if given else None
    try:
        pooch.retrieve(f"{origin}/{name}", digest, name, home, downloader=copy)
    except (OSError, ValueError) as error:
        raise StrataError(
            f"cannot get {origin}/{name}: {error}\nTRACES= names a folder that has a copy."
        ) from error
    return request.replace(FOLDER, str(home))
