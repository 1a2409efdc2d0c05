make_disk data $((size + size / 8 + 64 * MiB)) memory_backed=1 mbps=10 $(latency 5000)
# null_blk never completes a request larger than what one of its 20 ms slices allows.
echo 64 >/sys/block/data/queue/max_sectors_kb
make_ext4 data

write() {
	host dd if=/dev/zero of=/run/data/file bs=1M count="$1" conv=fsync status=none
}

# The first run loads dd from the host, which is outside virtual time.
write 0
make_cgroup load "$limit"
measure inside load write $((size / MiB))
report operations $(($(stat -c %s /run/data/file) / MiB))
