"""Nothing is sized by small machines."""

import pytest

from soak import rounds
from tests.guest.harness import Guests

pytestmark = pytest.mark.large

CPUS, NODES, NODE_GIB = 32, 4, 2


def hardware():
    words = ["-smp", f"{CPUS},sockets={NODES}"]
    for node in range(NODES):
        cpus = f"{node * CPUS // NODES}-{(node + 1) * CPUS // NODES - 1}"
        words += ["-object", f"memory-backend-ram,id=m{node},size={NODE_GIB}G"]
        words += ["-numa", f"node,nodeid={node},memdev=m{node},cpus={cpus}"]
    return (*words, "-drive", "if=virtio,driver=null-co,size=4G,read-zeroes=on,snapshot=on")


def test_32_cpus_and_4_nodes_keep_their_data_under_pressure(debug_kernel, tmp_path_factory):
    """Each CPU has a cgroup, with a heap that is verified once all have streamed beside theirs."""
    figures = Guests(debug_kernel, tmp_path_factory).script(
        """
        echo 0 >/proc/sys/kernel/lock_stat; chmod +x /job/mangle; allow_huge_pages
        mkswap /dev/vda >/dev/null; swapon /dev/vda
        make_disk data $((4096 * MiB))
        for cpu in $(seq 0 31); do
            make_cgroup c$cpu
            inside c$cpu taskset -c $cpu workset anon 16M touch 0 16M huge 200M touch 0 200M \
                open /dev/data 4096M touch $((cpu * 128))M 24M \
                sh "/job/mangle $cpu 0 2M anon; touch /run/full$cpu; wait_for /run/verify" \
                use 0 touch 0 16M use 1 touch 0 200M &
            loads="$loads $!"
        done
        for cpu in $(seq 0 31); do until [ -e /run/full$cpu ]; do sleep 1; done; done
        touch /run/verify
        for load in $loads; do wait $load; done
        report cpus $(nproc)
        report nodes $(cat /sys/devices/system/node/node*/vmstat | grep -c '^pgsteal_kswapd [1-9]')
        grep -E '^(pswpin|pgsteal_file|pgsteal_direct) ' /proc/vmstat >&3
        report sweeps $(counter sweeps); report shortages $(counter sweeper_shortages)
        """,
        files={"mangle": rounds.mangle_program()},
        memory_bytes=NODES * NODE_GIB * 2**30,
        cpus=CPUS,
        qemu_arguments=hardware(),
        timeout_seconds=3600,
    )
    print(figures)
    assert (figures["cpus"], figures["nodes"]) == (CPUS, NODES)
    assert min(figures["pswpin"], figures["pgsteal_file"], figures["pgsteal_direct"]) > 10_000
    assert figures["sweeps"] > 0
    assert figures["shortages"] == 0
