"""Reading the small files that users write."""

from pathlib import Path

from strata.errors import StrataError


def read_bytes(path: Path, max_mebibytes: int) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read((max_mebibytes << 20) + 1)
    except OSError as error:
        raise StrataError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > max_mebibytes << 20:
        raise StrataError(f"{path} is over the limit of {max_mebibytes} MiB")
    return content


def read_text(path: Path) -> str:
    try:
        return read_bytes(path, 1).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise StrataError(f"{path} is not UTF-8 text; save it as UTF-8") from error
