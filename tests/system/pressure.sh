#!/bin/bash
# Run by systemd in the Debian guest. Each figure is a line of NAME VALUE, on the second serial port.
set -euo pipefail
trap 'echo "status $?"' EXIT

echo "release $(uname -r)"
echo "init $(cat /proc/1/comm)"
echo "package $(dpkg-query -Wf '${db:Status-Status}' "linux-image-$(uname -r)")"
echo "failed_units $(systemctl --failed --no-legend | wc -l)"
echo "lru_gen $(cat /sys/kernel/mm/lru_gen/enabled)"
echo "announced $(dmesg | grep -c 'strata: in charge')"
echo "files $(find /sys/kernel/mm /sys/fs/cgroup -maxdepth 1 -name '*strata*' | wc -l)"

mkswap -q /dev/vdb
swapon /dev/vdb
# More than a service's limit, and then more than the machine.
systemd-run --quiet --scope -p MemoryMax=48M stress-ng --vm 1 --vm-bytes 80M --vm-keep \
	--vm-method write64 --vm-populate --verify --timeout 15 --temp-path /tmp
head -c 320M /dev/zero >/big
sync
sum=$(head -c 320M /dev/zero | cksum)
[ "$(cksum </big)" = "$sum" ]
grep -E '^(pswpout|pgsteal_file|pgsteal_kswapd|oom_kill) ' /proc/vmstat

[ -d /sys/kernel/mm/strata ] || exit 0
grep '^condemned ' /sys/kernel/mm/strata/stats
echo "inode $(stat -c %i /big)"
echo "cgroup $(stat -c %i /sys/fs/cgroup/system.slice/pressure.service)"
perf record -q -a -m 16M -e 'strata:*' -o /perf.data -- cksum /big /big >/dev/null
perf script -i /perf.data -F event,trace >/events
awk '{ last[$1] = $0 } END { for (event in last) print last[event] }' /events
echo "big_evicted $(grep -m1 "strata_eviction.* ino=$(stat -c %i /big) " /events)"
bpftrace -q -c '/usr/bin/cksum /big' \
	-e 'tracepoint:strata:strata_eviction { @[args->ino] = sum(args->nr_pages); }' | grep '^@'
