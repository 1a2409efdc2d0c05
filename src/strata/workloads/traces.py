"""Reading access traces as they are published."""

import csv
import gzip
import io
import itertools
import lzma
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import numpy as np

from strata.system.errors import StrataError
from strata.workloads.patterns import Pages

MAX_ACCESSES = 50_000_000
MAX_LINE = 4096

_KEY_COLUMNS = ("block", "page", "key", "lbn", "lba", "obj_id", "id")
# A comment needs its space, since a spreadsheet's row may start with #N/A.
_SEPARATOR_LINE = re.compile(r"[\s*,;=#-]*|\s*#+\s.*", re.DOTALL)


def read(path: Path, encoding: str = "text", first: int = 0, column: str = "") -> Pages:
    """The trace's keys, or the `first` so many. `encoding` is text, u32be or u32le."""
    count = min(first or MAX_ACCESSES + 1, MAX_ACCESSES + 1)
    try:
        with _open(path) as stream:
            if encoding == "text":
                keys = np.fromiter(itertools.islice(_text_keys(stream, column), count), np.int64)
            else:
                keys = _binary_keys(stream.read(4 * count), encoding)
    except UnicodeDecodeError as error:
        raise StrataError(
            f"{path} is not UTF-8 text; for 32-bit keys add format=u32be or format=u32le"
        ) from error
    except (OSError, EOFError, ValueError, csv.Error, lzma.LZMAError, zlib.error) as error:
        raise StrataError(f"cannot read the trace {path}: {error}") from error

    if not keys.size:
        raise StrataError(f"the trace {path} has no accesses")
    if keys.size > MAX_ACCESSES:
        raise StrataError(f"{path} has over {MAX_ACCESSES:,} accesses; take fewer with first=N")
    return keys


def to_pages(keys: Pages, pages_per_key: int) -> Pages:
    """Close the gaps between the keys, keeping their order, and give each its pages."""
    if keys.size * pages_per_key > MAX_ACCESSES:
        raise StrataError(
            f"the trace comes to over {MAX_ACCESSES:,} page accesses; lower first= or block="
        )
    ranks = np.unique(keys, return_inverse=True)[1]
    return (ranks[:, np.newaxis] * pages_per_key + np.arange(pages_per_key)).ravel()


def _open(path: Path) -> IO[bytes]:
    match path.suffix.lower():
        case ".gz":
            return cast(IO[bytes], gzip.open(path))
        case ".xz":
            return lzma.open(path)
    return path.open("rb")


def _binary_keys(data: bytes, encoding: str) -> Pages:
    if len(data) % 4:
        raise ValueError("its length is not a multiple of four bytes")
    return np.frombuffer(data, ">u4" if encoding == "u32be" else "<u4").astype(np.int64)


def _lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE or "\0" in line:
                raise ValueError(
                    f"line {number} is too long or not text; for 32-bit keys add format=u32be"
                    " or format=u32le"
                )
            if not _SEPARATOR_LINE.fullmatch(line):
                yield number, line.strip()


def _text_keys(stream: IO[bytes], column: str) -> Iterator[int]:
    lines = _lines(stream)
    for number, line in lines:
        if column or re.search("[A-Za-z]", line):
            yield from _table_keys(line, lines, column)
        else:
            yield _key(number, line)
            yield from itertools.starmap(_key, lines)


def _table_keys(header: str, rows: Iterator[tuple[int, str]], column: str) -> Iterator[int]:
    delimiter = max(",;\t", key=header.count)

    def cells(line: str) -> list[str]:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))

    names = [name.strip().lower() for name in cells(header)]
    wanted = [column.lower()] if column else _KEY_COLUMNS
    matches = [index for index, name in enumerate(names) if name in wanted]
    if len(matches) != 1:
        raise ValueError(
            f"its first line, {header[:80]!r}, is neither a number nor a header with exactly one"
            f" column named {' or '.join(wanted)}; name the column with column=NAME"
        )
    for number, line in rows:
        row = cells(line)
        if len(row) != len(names):
            raise ValueError(f"line {number} has {len(row)} columns, not {len(names)}")
        yield _key(number, row[matches[0]].strip())


def _key(number: int, text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**63):
        raise ValueError(f"line {number} has {text[:40]!r} where a whole number should be")
    return int(text)
