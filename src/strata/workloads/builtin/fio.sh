# Enough reads to evict twice the limit: the steeper the distribution, the fewer miss.
if [ "$reads" = 0 ]; then
	case $access in
	uniform) reads=60000 ;;
	zipf) reads=$(awk "BEGIN { print ($skew > 1 ? 2000000 : 200000) }") ;;
	esac
	reads=$((reads * (size / MiB) / 256))
fi
warm_up_reads=$((reads / 4 + 1))

distribution=random
[ "$access" = uniform ] || distribution=zipf:$skew

# random_reads COUNT SEED
random_reads() {
	fio --name=load --filename=/run/data/file --size="$size" --ioengine="$via" --bs=4k \
		--iodepth=$([ "$via" = io_uring ] && echo 8 || echo 1) --rw=randread \
		--random_distribution="$distribution" --norandommap --randseed="$2" \
		--invalidate=0 --thread --gtod_reduce=1 --io_size=$(($1 * 4096))
}
