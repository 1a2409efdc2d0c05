"""Reclaim for a whole machine: it does as much as is needed, and then stops."""

from scipy.stats import ttest_ind

from strata.system.engines import Engine

MIB = 2**20

WATERMARKS = """
    # watermark min|low|high: in pages, over all zones.
    watermark() { awk -v w=$1 '$1 == w && NF == 2 { n += $2 } END { print n }' /proc/zoneinfo; }
    free_pages() { field /proc/vmstat nr_free_pages; }
    kswapd_ticks() { awk '{ print $14 + $15 }' /proc/$(pidof kswapd0)/stat; }
"""


def test_a_runaway_is_killed_alone_and_stalls_no_longer_than_under_the_classic_lru(guest):
    script = """
        make_zram $((96 * MiB)); make_disk code $((4 * MiB)) $(latency 100)
        # Each lap is a use of all of the probe's memory, and a pause.
        laps=$(printf "use 0 touch 0 4M use 1 touch 0 2M sleep 5000 lap lap %.0s" $(seq 400))
        workset map /dev/code 4M touch 0 4M anon 2M touch 0 2M sh 'touch /run/ready' lap start \
            $laps >/run/laps & probe=$!
        wait_for /run/ready
        if workset anon 1G touch 0 1G; then false; fi
        kill -0 $probe; wait $probe
        report stall $(sort -n -k 2 /run/laps | awk 'END { print $2 }')
        report swapped $(field /proc/vmstat pswpout)
    """
    machine = {"may_kill": True, "memory_bytes": 128 * MIB}
    ours, classic = (
        [guest(script, engine=engine, seed=seed, **machine) for seed in range(1, 11)]
        for engine in (Engine.STRATA, Engine.CLASSIC)
    )
    assert {run.oom_kills for run in ours} == {1}
    assert min(run["swapped"] for run in ours) > 0.95 * 96 * 256
    # The longest stall varies fourfold from boot to boot, and the two engines' ranges overlap.
    stalls = [[run["stall"] for run in runs] for runs in (ours, classic)]
    assert ttest_ind(*stalls, equal_var=False, alternative="greater").pvalue > 0.001, stalls


def test_kswapd_sleeps_when_nothing_can_be_reclaimed(guest):
    figures = guest(
        WATERMARKS
        + """
        echo 2000 >/proc/sys/vm/watermark_scale_factor; drop_caches
        size=$((($(free_pages) - ($(watermark min) + $(watermark low)) / 2) * 4096))
        workset anon $size touch 0 $size sh 'touch /run/ready' hold &
        wait_for /run/ready; sleep 2
        report free $(free_pages); report low $(watermark low); report min $(watermark min)
        report woken $(field /proc/vmstat pageoutrun)
        before=$(kswapd_ticks)
        for n in $(seq 50); do usleep 100000; done
        report ticks $(($(kswapd_ticks) - before))
        """,
        memory_bytes=128 * MIB,
    )
    assert figures["min"] < figures["free"] < figures["low"]
    assert figures["woken"] > 0
    assert figures["ticks"] <= 2


def test_kswapd_stops_near_the_high_watermark(guest):
    figures = guest(
        WATERMARKS
        + """
        # Or the watermarks would be raised now and then, against fragmentation.
        sysctl -q -w vm.watermark_boost_factor=0
        make_disk data $((768 * MiB)) $(latency 500); exec 4</dev/data
        workset open /dev/data 768M touch 0 256M
        for at in $(seq 256 32 736); do
            workset open /dev/data 768M touch ${at}M 32M; usleep 200000; free_pages
        done >/run/free
        report most $(sort -n /run/free | tail -n 1); report high $(watermark high)
        report by_kswapd $(field /proc/vmstat pgsteal_kswapd)
        """,
        memory_bytes=256 * MIB,
    )
    assert figures["by_kswapd"] > 400 * 256
    assert figures["most"] < figures["high"] + 2 * 256


def test_watermarks_raised_above_free_memory_are_met_by_swapping(guest):
    figures = guest(
        WATERMARKS
        + """
        make_zram $((256 * MiB))
        workset anon 160M touch 0 160M sh 'touch /run/ready' hold &
        wait_for /run/ready; report before $(free_pages)
        echo 110000 >/proc/sys/vm/min_free_kbytes; workset anon 4M touch 0 4M
        report after $(free_pages); report min $(watermark min)
        """,
        memory_bytes=256 * MIB,
    )
    assert figures["before"] < figures["min"] < figures["after"]


def test_slab_gives_way_to_a_burst_of_anon(guest):
    figures = guest(
        """
        slab() { field /proc/vmstat nr_slab_reclaimable; }
        make_disk data $((48 * MiB)) memory_backed=1
        host mkfs.ext4 -q -O ^has_journal -N 120000 -I 128 /dev/data 2>/dev/null
        mkdir /run/data; mount -o noinit_itable /dev/data /run/data
        total=$(($(field /proc/meminfo MemTotal:) / 4)); batch=0
        while [ $(slab) -lt $((total * 7 / 10)) ]; do
            batch=$((batch + 1)); mkdir /run/data/$batch
            awk -v dir=/run/data/$batch \
                'BEGIN { for (n = 0; n < 2000; n++) { printf "" >dir "/" n; close(dir "/" n) } }'
            # With the cache gone, nothing is reclaimed before the burst.
            sync; echo 1 >/proc/sys/vm/drop_caches
        done
        report before $(slab)
        workset anon 48M touch 0 48M sleep 1000000 sh 'touch /run/ready' hold &
        wait_for /run/ready; report after $(slab)
        """,
        memory_bytes=176 * MIB,
    )
    # Inodes are freed a grace period late, so every engine overshoots. All of it would be 2.3.
    assert 0 < figures["before"] - figures["after"] < 1.75 * 48 * 256


def test_kernel_memory_takes_the_cache_of_the_lower_zones(guest):
    figures = guest(
        """
        lower() {
            awk '$1 == "Node" { zone = $4 }
                 zone != "Movable" && /nr_zone_(in)?active_file/ { n += $2 }
                 END { print n }' /proc/zoneinfo
        }
        # A block device's own cache cannot be moved, so it lies in the lower zones.
        make_disk raw $((128 * MiB)); exec 4</dev/raw
        make_disk big $((512 * MiB)) memory_backed=1; make_ext4 big; truncate -s 400M /run/big/file
        workset open /run/big/file 400M touch 0 400M open /dev/raw 128M touch 0 128M touch 0 128M
        report before $(lower)
        # Each touch takes a page table.
        workset anon 16G stride 512 sh 'report tables $(field /proc/vmstat nr_page_table_pages)'
        report skipped $(field /proc/vmstat pgskip_movable)
        """,
        memory_bytes=512 * MIB,
        kernel_arguments=("kernelcore=128M",),
    )
    assert figures["before"] > figures["tables"] > 8192
    assert figures["skipped"] > 0
