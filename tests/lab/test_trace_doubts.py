"""A trace is read right, or refused without advice that would misread it."""

import random
import re
import struct

import pytest
from trace_samples import SAME_REQUESTS, counts, keys, oracle_records, written

from strata.system.errors import StrataError
from strata.workloads.traces import summary

DRAW = random.Random(1).randrange
KEYS = [DRAW(100_000) for _ in range(3000)]
SHORT_REQUESTS = "16 2 0 0\n18 4 0 1\n40 8 0 2\n16 2 0 3\n"


def refusal(path, *options):
    with pytest.raises(StrataError) as error:
        summary.summarise(path, *options)
    return str(error.value)


def advice(path):
    return re.findall(r"(?:format|column)=[\w-]*", refusal(path))


@pytest.mark.parametrize(
    ("name", "format", "content", "accesses", "distinct"),
    [
        ("mine.lis", "auto", "1 1 0 0\n2 1 0 0\n1 1 0 0\n3 1 0 0\n", 4, 3),
        ("mine.lis", "arc", "1 1 0 0\n2 1 0 0\n1 1 0 0\n3 1 0 0\n", 4, 3),
        ("S1.lis", "auto", "8 8 0 0\n17 1 0 1\n8 16 0 2\n", 4, 2),
        ("S1.lis.zst", "auto", SHORT_REQUESTS, 16, 14),
        ("MergeS.lis", "auto", SHORT_REQUESTS, 16, 14),
        ("spc1likeread.lis", "auto", SHORT_REQUESTS, 16, 14),
        ("s3.arc.gz", "auto", SHORT_REQUESTS, 16, 14),
        ("P14.lis", "auto", SHORT_REQUESTS, 4, 2),
        ("mine.lis", "arc-pages", SHORT_REQUESTS, 16, 14),
        ("S1.lis", "arc-sectors", SHORT_REQUESTS, 4, 2),
    ],
)
def test_the_unit_of_arcs_blocks(tmp_path, name, format, content, accesses, distinct):
    found = summary.summarise(written(tmp_path / name, content), format)
    assert (found.page_accesses, found.distinct_pages) == (accesses, distinct)


@pytest.mark.parametrize("content", [SHORT_REQUESTS, "".join(f"{n} 1 0 0\n" for n in range(64))])
def test_a_unit_in_doubt_is_asked_for(tmp_path, content):
    path = written(tmp_path / "mine.lis", content)
    assert advice(path) == ["format=arc-sectors", "format=arc-pages"]
    assert re.search("arc-sectors .* 512 bytes.*arc-pages .* 4 KiB", refusal(path))


@pytest.mark.parametrize(
    ("content", "offered"),
    [
        (SAME_REQUESTS["disksim"], ["format=disksim"]),
        (SAME_REQUESTS["tencent"], ["format=tencent"]),
        (SAME_REQUESTS["spc"], ["format=spc"]),
        (SHORT_REQUESTS, ["format=arc"]),
        pytest.param("0.1 0 8192 4096 1\n0.2 0 0 512 0\n", [], id="DiskSim's columns in bytes"),
        ("1,8192,4096\n2,0,512\n", []),
        ("time,address,size\n1,8192,4096\n", []),
        ("id,address\n1,8192\n2,0\n3,512\n", []),
        ("offset,size,length\n0,512,512\n", []),
        ("offset,op\n512,erase\n", []),
        ("lba,size\n8,8\n", []),
    ],
)
def test_a_table_is_offered_only_what_keeps_its_units(tmp_path, content, offered):
    assert advice(written(tmp_path / "t", content)) == offered


@pytest.mark.parametrize("format", ["auto", "blkparse", "u32be", "u32le", "oracleGeneral"])
@pytest.mark.parametrize(("order", "version"), [("<", 7), (">", 7), ("<", 8)])
def test_binary_blktrace_is_sent_to_blkparse(tmp_path, order, version, format):
    event = struct.pack(f"{order}IIQQ5I2H", 0x65617400 | version, 1, 9, 8, 512, 1, 1, 8, 0, 0, 0)
    said = refusal(written(tmp_path / "sda.blktrace.0", event * 10), format)
    assert "`blkparse -i" in said and "format=" not in said


EITHER_ORDER = ["format=u32be", "format=u32le"]
BINARY = {
    "u32be": (struct.pack(f">{len(KEYS)}I", *KEYS), EITHER_ORDER),
    "u32le": (struct.pack(f"<{len(KEYS)}I", *KEYS), EITHER_ORDER),
    "64-bit keys": (struct.pack(f"<{len(KEYS)}Q", *KEYS), []),
    "times and keys": (b"".join(struct.pack("<II", *each) for each in enumerate(KEYS)), []),
    "noise": (random.Random(1).randbytes(9000), []),
    "UTF-16": ("7\n3\n".encode("utf-16"), []),
    "unmarked UTF-16": ("7\n3\n".encode("utf-16-be"), []),
    "Latin-1": ("durée,page\n1,2\n".encode("latin-1"), []),
    "zip": (b"PK\3\4" + bytes(60), []),
    "a long line": (b"1" * 100_000, []),
}


@pytest.mark.parametrize("kind", BINARY)
def test_32_bit_keys_are_offered_only_for_what_looks_like_them(tmp_path, kind):
    content, offered = BINARY[kind]
    assert advice(written(tmp_path / "t", content)) == offered


def test_oracle_general_is_named_when_another_format_is_given(tmp_path):
    path = written(tmp_path / "t", oracle_records([1, 2, 1, 3]))
    assert "is in the format oracleGeneral" in refusal(path, "text")


def as_floats(text):
    return re.sub(r"(?<![\d.])\d{1,15}(?![\d.])", r"\g<0>.0", text)


SAVED = {
    "title": lambda text: f"Block trace\nMade on 2024-01-05, by me\n\n{text}",
    "padded title": lambda text: f"Disk,2024,,,\n,,,,\n{text}",
    "sep": lambda text: f"sep=,\n{text}",
    "sep and title": lambda text: f'\ufeff"sep=:"\nOffset\n{text.replace(",", ":")}',
    "bars": lambda text: text.replace(",", "|"),
    "floats": as_floats,
    "some floats": lambda text: text.replace(",0,", ",0.00,", 1).replace("4096", "4096.000"),
    "decimal commas": lambda text: as_floats(text).replace(",", ";").replace(".", ","),
    "exponents": lambda text: text.replace("4096", "4.096000000000000000e+03"),
    "thousands": lambda text: text.replace("4096", '"4,096"').replace("65536", "65\xa0536"),
}
MSR_HEADER = "Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime\n"
TENCENT_HEADER = "Timestamp,Offset,Size,IOType,VolumeID\n"
TABLES = {
    "text": SAME_REQUESTS["text"],
    "msr": MSR_HEADER + SAME_REQUESTS["msr"],
    "tencent": TENCENT_HEADER + SAME_REQUESTS["tencent"],
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_the_same_however_it_was_saved(tmp_path, name, way):
    found = summary.summarise(written(tmp_path / "t", SAVED[way](TABLES[name])))
    assert (found.format, *counts(found)) == (name, 6, 5, 1, 22, 18)


@pytest.mark.parametrize("way", ["sep", "floats", "decimal commas"])
@pytest.mark.parametrize("name", ["msr", "alibaba"])
def test_a_published_trace_is_known_after_a_spreadsheet(tmp_path, name, way):
    found = summary.summarise(written(tmp_path / "t", SAVED[way](SAME_REQUESTS[name])))
    assert (found.format, *counts(found)) == (name, 6, 5, 1, 22, 18)


@pytest.mark.parametrize("text", ["7.0\n3.0\n7.0\n", "My pages\npage\n7\n3\n7\n"])
def test_one_column(tmp_path, text):
    assert keys(written(tmp_path / "t", text)) == [7, 3, 7]


def test_a_key_of_letters_is_not_taken_for_the_header(tmp_path):
    assert keys(written(tmp_path / "t", "key\nab\n1f\n")) == [0xAB, 0x1F]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("page\n4096.5\n", "line 2 has '4096.5' where a whole number"),
        ("page\n4.000\n", "thousands or decimals"),
        ("page;op\n4,096;r\n", "thousands or decimals"),
        ("page\n1.23457E+11\n", "rounded"),
        (f"page\n{2**53 + 2}.0\n", "rounded"),
        ("5\n6\npage\n7\n", "line 3 has 'page'"),
        ("a,5\ntime,page\nb,7\n", "line 1 has 'a,5'"),
        ("A title\nsep=,\n", "neither a number nor a header"),
        ("sep=,\n", "no accesses"),
        ('page,note\n1,a\n2,"b\nc"\n', "line 3 has a quotation mark"),
    ],
)
def test_no_row_is_dropped_and_no_number_guessed(tmp_path, text, cause):
    assert cause in refusal(written(tmp_path / "t", text))
