distribution=random
[ "$access" = uniform ] || distribution=zipf:$skew

# random_reads COUNT SEED
random_reads() {
	fio --name=load --filename=/run/data/file --size="$size" --ioengine="$via" --bs=4k \
		--iodepth=$([ "$via" = io_uring ] && echo 8 || echo 1) --rw=randread \
		--random_distribution="$distribution" --norandommap --randseed="$2" \
		--invalidate=0 --thread --gtod_reduce=1 --io_size=$(($1 * 4096))
}
