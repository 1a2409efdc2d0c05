make_disk data $((size + size / 8 + 64 * MiB)) memory_backed=1 $(latency "$latency")
make_ext4 data
head -c "$size" /dev/zero >/run/data/file

fio() {
	host fio --name=zipf --filename=/run/data/file --size="$size" --ioengine=psync --bs=4k \
		--rw=randread --random_distribution=zipf:"$skew" --randseed="$SEED" --norandommap \
		--invalidate=0 --thread --output-format=terse --io_size=$(($1 * 4096))
}

# The first run loads fio from the host, which is outside virtual time.
fio 1 >/dev/null
umount /run/data
mount /dev/data /run/data

make_cgroup load "$limit"
measure inside load fio "$reads" >/run/fio.out
# The sixth field is the KiB read.
report operations "$(awk -F';' '$1 == 3 { print $6 / 4 }' /run/fio.out)"
