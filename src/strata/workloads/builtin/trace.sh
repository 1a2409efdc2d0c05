if [ "$fs" = ext4 ]; then
	make_disk data $((pages * 4300 + 64 * MiB)) memory_backed=1 $(latency "$latency")
	make_ext4 data
	target=/run/data/pages
	# Blocks that were only reserved would be read without the disk.
	dd if=/dev/zero of=$target bs=1M count=$((pages / 256 + 1)) oflag=direct 2>/dev/null
	drop_caches
else
	make_disk data $((pages * 4096)) $(latency "$latency")
	target=/dev/data
fi
readahead data $((readahead / 1024))
if [ "$via" = anon ]; then
	make_zram $((pages * 4096 * 2 + 16 * MiB))
	echo 0 >/proc/sys/vm/page-cluster
	report detail:first_touches "$pages"
fi
measure inside load replay "$via" /job/trace "$pages" $target "$think"
report operations "$accesses"
