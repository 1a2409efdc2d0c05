"""MGLRU's files in sysfs and debugfs, and the kernel's own statistics."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from strata.system.engines import Engine
from strata.system.errors import StrataError
from tests.guest.harness import ARCH, CAPABILITIES, PAGE, PAGES_A_MIB, needs_the_walk

pytestmark = pytest.mark.hooks

MIB = 2**20


def test_the_enabled_mask(guest):
    writes = {"n": 0, "y": 7, "5": 5, "0x2": 2, "1": 1, "N": 0, "Y": 7}
    figures = guest("\n".join(f"echo {text} >$ENABLED; cat $ENABLED" for text in writes))
    assert figures.stdout.split() == [f"0x{mask & CAPABILITIES:04x}" for mask in writes.values()]


def test_bad_writes_fail_and_change_nothing(guest, linux):
    numbers = ["", "-1", "1x", "1 2", "1.5", "99999999999", "0" * 5000, "1\\0002"]
    commands = [
        *(
            "",
            "x",
            "+",
            "+ ID",
            "+ ID 0",
            "* ID 0 SEQ",
            "+ 999999 0 SEQ",
            "+ ID 9 SEQ",
            "+ ID -1 SEQ",
        ),
        *("+ ID 0 999", "+ ID 0 0", "+ ID 0 SEQ 202", "+ ID 0 SEQ x", "+ ID 0 SEQ 1 1 1"),
        *("+ ID 0 SEQ -5", "- ID 0 SEQ", "- ID 0 18446744073709551615", "- ID 0 0 60 -1"),
        *("+ ID 0 SEQ; nonsense", "+ ID 0 SEQ, + ID 0 SEQ", "+ ID 0 SEQ\\000junk"),
        "+ ID 0 SEQ" + " " * 70_000,
        *(["+ ID 0 SEQ max"] if linux.series.name == "6.12" else []),
    ]
    writes = [
        *(("$ENABLED", text) for text in [*numbers, "8", "maybe", "yy"]),
        *(("/sys/kernel/mm/lru_gen/min_ttl_ms", text) for text in [*numbers, "2147483648"]),
        *(("/sys/kernel/mm/strata/heat", text) for text in [*numbers, "2", "off"]),
        *(("/sys/kernel/mm/strata/cost", text) for text in [*numbers, "2", "off"]),
        *(("$LRU_GEN", text) for text in commands),
    ]
    attempts = "\n".join(f"refused {path} {shlex.quote(text)}" for path, text in writes)
    figures = guest(f"""
        make_cgroup a; id=$(memcg_id a); seq=$(max_seq a)
        state() {{ cat /sys/kernel/mm/lru_gen/* /sys/kernel/mm/strata/[ch]*; max_seq a; }}
        refused() {{
            printf '%b\\n' "$2" | sed "s/ID/$id/g; s/SEQ/$seq/g" >/run/text
            if dd if=/run/text of=$1 bs=1M; then echo "$1 took ${{2:0:40}}"; fi
        }}
        before=$(state)
        {attempts}
        [ "$(state)" = "$before" ]
        echo "+$id 0 $seq, + $id 0 $((seq + 1)) 0 0;- $id 0 $seq 60 5" >$LRU_GEN
        report advanced $(($(max_seq a) - seq))
    """)
    assert figures.stdout == ""
    assert figures["advanced"] == 2


@needs_the_walk
def test_evicting_generations(guest):
    figures = guest("""
        make_zram $((64 * MiB)); plain_disk data 32; make_cgroup a
        cat >>/lib.sh <<'END'
evict() {
    echo "- $(memcg_id a) 0 $(($(max_seq a) - 2)) $2 $3" >$LRU_GEN
    sleep 3; report $1_anon $(memory_stat a anon); report $1_file $(memory_stat a file_mapped)
}
END
        inside a workset anon 32M touch 0 32M map /dev/data 32M touch 0 32M sh 'age a; age a' \
            touch 0 8M use 0 touch 0 12M sh 'age a; evict some 0 $((4 * MiB / PAGE_BYTES))
            evict file 0; evict all 100'
    """)
    assert figures["some_file"] == pytest.approx(28 * MIB, rel=0.02)
    assert figures["file_file"] == pytest.approx(8 * MIB, rel=0.05)
    assert figures["file_anon"] >= 32 * MIB
    assert figures["all_anon"] == pytest.approx(12 * MIB, rel=0.05)


def test_the_listings_have_the_shape_of_mglrus(guest):
    def shapes(engine):
        text = guest("make_cgroup a; cat $LRU_GEN ${LRU_GEN}_full", engine=engine).stdout
        text = re.sub(r"/.*", "/", text)
        widths = {len(line) for line in text.splitlines()}
        words = {re.sub(r"\d+[A-Za-z]?", "N", " ".join(ln.split())) for ln in text.splitlines()}
        return widths, words

    assert shapes(Engine.STRATA) == shapes(Engine.MGLRU)


def test_a_long_listing_has_every_cgroup_once(guest):
    text = guest("cd $CGROUPS; mkdir $(seq 300); dd if=$LRU_GEN bs=777").stdout
    paths = re.findall(r"^memcg +\d+ /(\d+)$", text, re.MULTILINE)
    assert sorted(map(int, paths)) == list(range(1, 301))


def test_the_kvm_selftests_parser_reads_our_output(guest, linux, tmp_path):
    selftests = linux.tree / "tools/testing/selftests"
    if not (selftests / "kvm/lib/lru_gen_util.c").exists():
        pytest.skip("this series has no such parser")
    folders = [
        selftests,
        selftests / "kvm/lib",
        selftests / "kvm/include",
        linux.tree / "tools/include",
    ]
    source = Path(__file__).with_name("lru_gen_parser.c")
    flags = ["-static", "-D_GNU_SOURCE", *(f"-I{folder}" for folder in folders)]
    subprocess.run(
        [f"{ARCH.tool_prefix}gcc", *flags, source, "-o", tmp_path / "parser"], check=True
    )
    figures = guest(
        "make_cgroup a; inside a workset anon 32M touch 0 32M sh /job/parser",
        files={"parser": (tmp_path / "parser").read_bytes()},
    )
    assert int(figures.stdout.split()[-1]) == pytest.approx(32 * PAGES_A_MIB, rel=0.05)


def test_the_kernels_statistics_keep_their_meanings(guest):
    names = "pgscan pgsteal pgactivate pgdeactivate pgrefill active_file inactive_file file"
    figures = guest(f"""
        make_disk data $((24 * MiB)) $(latency 100); readahead data 0; make_cgroup a 16M
        exec 4</dev/data
        inside a workset open /dev/data 24M touch 0 24M random 20000
        sleep 3
        for name in {names}; do report $name $(memory_stat a $name); done
        for name in refault activate restore; do
            report $name $(memory_stat a workingset_${{name}}_file)
        done
        report read $(($(pages_read) * 4096 / PAGE_BYTES))
        report isolated $(field /proc/vmstat nr_isolated_file)
        report stalled $(sed -n 's/some.*total=//p' $CGROUPS/a/memory.pressure)
    """)
    assert figures["active_file"] + figures["inactive_file"] == pytest.approx(figures["file"], 0.01)
    assert figures["pgsteal"] == pytest.approx(figures["read"] - figures["file"] / PAGE, rel=0.01)
    assert figures["pgsteal"] <= figures["pgscan"]
    assert figures["refault"] == pytest.approx(figures["read"] - 24 * PAGES_A_MIB, rel=0.01)
    assert 0 < figures["restore"] < figures["refault"]
    assert figures["pgdeactivate"] <= figures["pgrefill"]
    entered = figures["pgactivate"] + figures["activate"] - figures["pgdeactivate"]
    assert entered == pytest.approx(figures["active_file"] / PAGE, rel=0.02)
    assert figures["isolated"] == 0
    # Each restored page is a stall of at least the disk's 100 microseconds.
    assert figures["stalled"] > 100 * figures["restore"]


@pytest.mark.hooks
def test_pages_that_are_scanned_in_vain_or_written_count_as_rotated(guest):
    figures = guest("""
        make_disk data $((32 * MiB)) $(latency 1000); make_cgroup a 8M
        # Or, on some series, the flusher has cleaned every page before reclaim meets it.
        echo 100 >/proc/sys/vm/dirty_ratio; echo 99 >/proc/sys/vm/dirty_background_ratio
        inside a dd if=/dev/zero of=/dev/data bs=4k count=8192 2>/dev/null; sleep 3
        grep -E '^pg(rotate|scan_file|steal_file)' /proc/vmstat >&3
    """)
    assert figures["pgrotated"] > 100
    # Only Linux 7.3 has this one.
    in_vain = figures["pgscan_file"] - figures["pgsteal_file"]
    assert figures.get("pgrotate_file", in_vain) == in_vain > 100


def test_a_cgroup_with_no_memory_controller_does_not_stand_for_its_parent(guest):
    figures = guest("""
        make_cgroup a; mkdir $CGROUPS/a/b; seq=$(max_seq a)
        if echo "+ $(stat -c %i $CGROUPS/a/b) 0 $seq" >$LRU_GEN; then false; fi
        report aged $(($(max_seq a) - seq))
    """)
    assert figures["aged"] == 0


def test_a_mask_that_the_kernel_ignores_fails_the_run(guest):
    with pytest.raises(StrataError, match="ignoring strata_disabled=0x80000000"):
        guest("true", kernel_arguments=("strata_disabled=0x80000000",))
