make_disk data $((pages * 4096)) $(latency "$latency")
readahead data 0
if [ "$via" = anon ]; then
	make_zram $((pages * 4096 * 2 + 16 * MiB))
	echo 0 >/proc/sys/vm/page-cluster
fi
measure inside load replay "$via" /job/trace "$pages" /dev/data
report operations "$accesses"
