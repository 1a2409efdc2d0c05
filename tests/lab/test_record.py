"""From tracepoints to accesses. The recorder itself runs only in a guest."""

import contextlib
import io
import struct
from unittest import mock

import pytest
from command import assert_refused, strata

from strata.record import btf, btrfs, capture, events
from strata.record.files import File
from strata.system.errors import StrataError

FILE = "dev=8:1 ino=1f"
UUID = "0badcafe-0000-4000-8000-000000000001"


def parsed(*happenings):
    lines = (f"  a-1 [b]-{thread}  [000]  7.000001: {text}\n" for thread, text in happenings)
    volumes = {0x801: btrfs.Volume(UUID, has_subvolumes=True)}
    return list(events.accesses(["CPU:0 [LOST 3 EVENTS]\n", *lines], volumes))


def accesses(*happenings):
    found = parsed(*happenings)
    assert {each.file for each in found} == {File(0x801, 31)}
    return [(each.kind, each.offset // 4096, each.size // 4096) for each in found]


def extent(bits, root=5, uuid=UUID):
    where = f"io_tree=INODE_IO ino=31 root={root} start=8192 len=4096"
    return 5, f"btrfs_set_extent_bit: {uuid}: {where} set_bits={bits}"


def asked(first, last, thread=5, event="get_pages"):
    return thread, f"mm_filemap_{event}: {FILE} ofs={first * 4096}-{last * 4096 + 4095}"


def returned(size, thread=5):
    return thread, f"sys_exit: NR 0 = {size}"


def test_a_read_ends_with_its_file():
    assert accesses(asked(0, 23), returned(5000), returned(0)) == [("read", 0, 2)]


def test_a_read_that_shows_late_starts_where_its_length_says():
    assert accesses(asked(40, 63), returned(32 * 4096)) == [("read", 32, 32)]
    in_parts = accesses(asked(0, 15), asked(16, 31), returned(32 * 4096))
    assert in_parts == [("read", 0, 16), ("read", 16, 16)]


def test_a_read_may_straddle_two_pages():
    assert accesses(asked(3, 4), returned(100)) == [("read", 3, 2)]


def test_a_long_read_counts_once_beside_another_threads():
    happenings = asked(0, 63), asked(9, 9, 6), asked(31, 63), returned(4096, 6), returned(2**18)
    assert accesses(*happenings) == [("read", 9, 1), ("read", 0, 64)]


def test_reads_with_no_system_call_of_their_own():
    assert accesses(asked(2, 2), asked(2, 2)) == [("read", 2, 1)] * 2


def test_a_fault_is_its_page_if_it_missed_and_else_its_window():
    around, missed = asked(16, 31, event="map_pages"), (5, f"mm_filemap_fault: {FILE} ofs=81920")
    assert accesses(around, missed, around) == [("fault", 20, 1), ("fault", 16, 16)]


@pytest.mark.parametrize(
    "text",
    [
        "ext4_da_write_end: dev 8,1 ino 31 pos 8192 len 4096 copied 4096",
        "xfs_file_buffered_write: dev 8:1 ino 0x1f disize 0x0 pos 0x2000 bytecount 0x1000",
        "f2fs_write_end: dev = (8,1), ino = 31, pos = 8192, len = 8192, copied = 4096",
        extent("DELALLOC|DELALLOC_NEW")[1],
    ],
)
def test_each_file_systems_write(text):
    assert accesses((5, text)) == [("write", 2, 1)]


@pytest.mark.parametrize(
    ("pieces", "pages"),
    [
        # Refused whole, refused in part, and taken in part.
        ([(0, 16384, 0), (0, 16384, 16384)], [0, 1, 2, 3]),
        ([(0, 16384, 5000), (0, 5000, 5000), (5000, 11384, 0), (5000, 11384, 11384)], [0, 1, 2, 3]),
        ([(100, 16284, 5000), (5100, 11284, 4096), (9196, 7188, 7188)], [0, 1, 2, 3]),
        # The next write is its own.
        ([(0, 200, 100), (100, 100, 100), (200, 100, 100)], [0, 0]),
        ([(0, 8192, 100), (40960, 10, 10), (0, 10, 10)], [0, 10, 0]),
    ],
)
def test_a_write_counts_once_however_it_is_retried(pieces, pages):
    event = "ext4_write_end: dev 8,1 ino 31 pos {} len {} copied {}"
    found = parsed(*((5, event.format(*piece)) for piece in pieces))
    spans = (range(each.offset // 4096, (each.end - 1) // 4096 + 1) for each in found)
    assert [page for span in spans for page in span] == pages


def test_a_write_that_io_uring_hands_on_counts_once():
    def written(thread, first):
        where = f"pos {first * 4096:#x} bytecount {(4 - first) * 4096:#x}"
        return thread, f"xfs_file_buffered_write: dev 8:1 ino 0x1f disize 0x0 {where}"

    submitted, handed_on = (5, "io_uring_submit_req: ring"), (5, "io_uring_queue_async_work: ring")
    assert accesses(submitted, written(5, 0), handed_on, written(6, 3)) == [("write", 0, 4)]
    # The second was not tried first.
    twice = submitted, written(5, 0), submitted, handed_on, written(6, 0)
    assert accesses(*twice) == [("write", 0, 4)] * 2


def probed(kind, root, thread=5, inode=31):
    fields = f"magic=2435016766 dev={8 << 20 | 1} ino={inode} root={root}"
    return thread, f"subvolume_{kind}: (filemap_{kind}+0x0/0x370) {fields}"


def test_each_use_has_its_own_subvolume():
    found = parsed(
        *(probed("read", 256), probed("read", 257, thread=6), asked(0, 0), extent("LOCKED")),
        *(probed("fault", 258), (5, f"mm_filemap_fault: {FILE} ofs=0"), asked(1, 1), returned(1)),
        *(asked(0, 0, thread=6), returned(1, thread=6), extent("DELALLOC", root=259)),
        *(probed("read", 256, inode=32), asked(0, 0)),
    )
    assert [each.file.subvolume for each in found] == [256, 258, 256, 257, 259, btrfs.TOP_LEVEL]


def test_a_write_to_an_unknown_btrfs_is_not_passed_over():
    with pytest.raises(StrataError, match="mount it here"):
        parsed(extent("DELALLOC", uuid=UUID[::-1]))


def test_a_modules_offsets_are_found_past_other_types(tmp_path, monkeypatch):
    def write(name, words, strings):
        types = struct.pack(f"={len(words)}I", *words)
        header = struct.pack("=HBB5I", 0xEB9F, 1, 0, 24, 0, len(types), len(types), len(strings))
        (tmp_path / name).write_bytes(header + types + strings)

    monkeypatch.setattr(btf, "PLACE", tmp_path)
    write("vmlinux", [1, 4 << 24 | 1, 8, 3, 0, 0], b"\0a\0b\0")
    integer, enumeration = [0, 1 << 24, 4, 32], [0, 6 << 24 | 2, 4, 1, 0, 3, 1]
    write("fs", [*integer, *enumeration, 5, 4 << 24 | 2, 16, 1, 1, 0, 3, 1, 64], b"c\0")
    assert btf.offsets("fs", ["c"]) == {"c.a": 0, "c.b": 8}
    assert btf.offsets("built_in", ["a"]) == {"a.b": 0}


def test_an_event_that_has_changed_is_not_passed_over():
    with pytest.raises(StrataError, match="mm_filemap_fault"):
        accesses((5, "mm_filemap_fault: inode 31"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either"),
        (["--cgroup", "a", "true"], "either"),
        (["--seconds", "nan", "true"], "--seconds"),
        (["--buffer", "2G", "true"], "4K to 1G"),
        (["-o", "/no/where/x", "true"], "does not exist"),
    ],
)
def test_bad_options(arguments, cause):
    assert_refused(strata("record", *arguments), cause)


def looks_at_a_dear_subject(monkeypatch, seconds):
    """When each was, if it takes 10 ms of CPU."""
    clock, looks = mock.Mock(now=0.0), []
    clock.monotonic = lambda: clock.now
    clock.thread_time = lambda: 0.01 * len(looks)
    clock.sleep = lambda pause: setattr(clock, "now", clock.now + pause)
    monkeypatch.setattr(capture, "time", clock)
    instance = mock.Mock(pipe=lambda: contextlib.nullcontext(io.BytesIO()))
    subject = mock.Mock(look=lambda _: looks.append(clock.now) or 0, is_over=lambda: False)
    capture.run(instance, subject, mock.MagicMock(), io.BytesIO(), seconds, [])
    return looks


def test_a_short_command_is_looked_at_all_through_its_life(monkeypatch):
    assert len(looks_at_a_dear_subject(monkeypatch, 0.15)) == 8


def test_a_long_one_is_looked_at_with_a_twentieth_of_a_cpu(monkeypatch):
    assert 0.04 < 0.01 * len(looks_at_a_dear_subject(monkeypatch, 100)) / 100 < 0.053
