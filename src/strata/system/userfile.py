"""Reading the small files that users write."""

import gzip
import zlib
from pathlib import Path

from strata.system.errors import StrataError


def read_bytes(path: Path, max_mebibytes: int, gzipped: bool = False) -> bytes:
    try:
        with gzip.open(path) if gzipped else path.open("rb") as stream:
            content = stream.read((max_mebibytes << 20) + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise StrataError(f"cannot unpack {path}: {error}") from error
    except OSError as error:
        raise StrataError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > max_mebibytes << 20:
        raise StrataError(f"{path} is over the limit of {max_mebibytes} MiB")
    return content


def read_text(path: Path, gzipped: bool = False) -> str:
    try:
        return read_bytes(path, 1, gzipped).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise StrataError(f"{path} is not UTF-8 text; save it as UTF-8") from error
