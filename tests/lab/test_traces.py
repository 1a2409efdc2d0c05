import gzip
import lzma

import numpy as np
import pytest
from trace_samples import keys

from strata.system.errors import StrataError
from strata.workloads import patterns, traces


# A case's bytes are in its name, on which parallel workers must agree. So gzip gets a fixed time.
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("plain", b"7\n3\n7\n", {}),
        ("windows.txt", b"\xef\xbb\xbf7\r\n3\r\n7", {}),
        ("separators", b"# mine\n\n 7 \n*\n3\n\n7\n*\n", {}),
        ("a.gz", gzip.compress(b"7\n3\n7\n", mtime=0), {}),
        ("a.XZ", lzma.compress(b"7\n3\n7\n"), {}),
        ("a.csv", b"time,op,lbn\n1,2a,7\n2,28,3\n,,\n3,28,7\n", {}),
        ("error.csv", b"time,lbn\n#N/A,7\n2,3\n3,7\n", {}),
        ("b.csv", b'"Time";"Block"\r\n"1";"7"\r\n"2";"3"\r\n"3";"7"\r\n', {}),
        ("c.csv", b"id, where\n1, 7\n2, 3\n3, 7\n", {"column": "Where"}),
        ("long", b"7\n3\n7\n9\nrubbish\n", {"first": 3}),
        ("big", b"\0\0\0\7\0\0\0\3\0\0\0\7", {"name": "u32be"}),
        ("little", b"\7\0\0\0\3\0\0\0\7\0\0\0", {"name": "u32le"}),
    ],
)
def test_forms_of_one_trace(tmp_path, name, content, options):
    (tmp_path / name).write_bytes(content)
    assert keys(tmp_path / name, **options) == [7, 3, 7]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty", b"\n*\n", "no accesses"),
        ("word", b"1\n\ntwo\n", "line 3 has 'two'"),
        ("negative", b"1\n-2\n", "line 2 has '-2'"),
        ("grouped", b"1,234\n", "line 1 has '1,234'"),
        ("huge", b"9" * 30, "whole number"),
        ("two.csv", b"page,block\n1,2\n", "column=NAME"),
        ("ragged.csv", b"time,block\n1,2\n3\n", "line 3 has 1 columns"),
        ("binary", b"\0\0\xff\xfe", "format=u32be"),
        ("endless", b"1" * 100_000, "too long"),
        ("cut.gz", gzip.compress(b"1\n" * 999, mtime=0)[:-12], "cannot read"),
        ("not.xz", b"1\n2\n", "cannot read"),
    ],
)
def test_bad_traces_name_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StrataError, match=cause) as error:
        keys(tmp_path / name)
    assert name in str(error.value)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "MAX_ACCESSES", 10)
    (tmp_path / "long").write_text("1\n" * 11 + "never read\n")
    with pytest.raises(StrataError, match="over 10 accesses"):
        keys(tmp_path / "long")
    with pytest.raises(StrataError, match="over 10 page accesses"):
        traces.to_pages(np.arange(6), 2)


def test_keys_become_dense_pages():
    assert traces.to_pages(np.array([900, 5, 900]), 2).tolist() == [2, 3, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "accesses", "last_page"),
    [("loop", 204_800, 20_479), ("scan", 305_000, 133_999), ("shift", 500_000, 59_999)],
)
def test_pattern_sizes(name, accesses, last_page):
    pages = patterns.generate(name, seed=1)
    assert (pages.size, pages.max()) == (accesses, last_page)


def test_zipf_is_skewed_and_seeded():
    pages = patterns.generate("zipf", seed=1)
    counts = np.sort(np.bincount(pages))[::-1]
    assert counts[0] / counts[9] == pytest.approx(10**0.9, rel=0.05)
    assert np.array_equal(pages, patterns.generate("zipf", seed=1))
    assert not np.array_equal(pages, patterns.generate("zipf", seed=2))
