# Sizes are in units of a 64th of the limit, which is 1 MiB by default.
u=$((limit / 64 / 65536 * 65536))
DATA=/run/data

# ext4 UNITS: the file system, with room for so much data.
ext4() {
	make_disk data $(($1 * u * 9 / 8 + 48 * MiB)) memory_backed=1 $(latency 100)
	make_ext4 data
}

# fill NAME UNITS: a file that is on the disk, and not in the cache.
fill() {
	dd if=/dev/zero of="$DATA/$1" bs=$u count="$2" oflag=direct 2>/dev/null
}

# raw NAME UNITS: a disk of zeroes. It is held open, or its cache would go with its last reader.
raw() {
	make_disk "$1" $(($2 * u)) $(latency 100)
	sleep 100000 <"/dev/$1" >/dev/null 2>&1 3>&- &
}

# As measure, and reports the time as a figure of its own.
timed() {
	start_measuring
	local start=$(ordinary now)
	"$@"
	report elapsed $(($(ordinary now) - start))
	stop_measuring
}

passes() {
	ordinary read "$1" "$2" >/dev/null
}

log() {
	ext4 400
	: >$DATA/log
	timed inside load ordinary log $DATA/log $((400 * u)) $(($1 * u))
}

log_near() { log 20; }
log_far() { log 44; }

journal() {
	local lap=$((128 * u / 32768))
	ext4 172
	fill database 44
	fill ring 128
	inside load ordinary journal $DATA/database $DATA/ring $lap $((SEED + 100))
	timed inside load ordinary journal $DATA/database $DATA/ring $((2 * lap)) "$SEED"
}

_follower() {
	# With fewer passes both stock engines lose all of it.
	passes $DATA/set 5
	ordinary follow $DATA/stream $u
	local before=$(pages_read)
	passes $DATA/set 1
	report lost $(($(pages_read) - before))
}

follower() {
	ext4 240
	fill set 40
	fill stream 200
	timed inside load _follower
}

# in_turn FILES UNITS PASSES: each file is read so many times, and then the next.
in_turn() {
	ext4 $(($1 * $2))
	for n in $(seq "$1"); do fill "$n" "$2"; done
	timed inside load eval "for n in \$(seq $1); do passes $DATA/\$n $3; done"
}

phases() { in_turn 5 44 4; }
twice_large() { in_turn 10 44 2; }
twice_small() { in_turn 24 20 2; }

latest() {
	ext4 300
	: >$DATA/records
	timed inside load ordinary latest $DATA/records $((300 * u)) $((14 * u)) "$SEED"
}

# What the kubelet takes for the working set.
stream() {
	ext4 256
	fill stream 256
	timed inside load passes $DATA/stream 1
	# Statistics are flushed every two seconds.
	sleep 3
	local inactive=$(field $CGROUPS/load/memory.stat inactive_file)
	report working_set $((($(cat $CGROUPS/load/memory.current) - inactive) / MiB))
}

two_nodes() {
	raw stale 150
	raw set 120
	inside load ordinary on 1 read /dev/stale 1 >/dev/null
	timed inside load ordinary on 0 read /dev/set 6 >/dev/null
}

_idle_sibling() {
	inside idle passes /dev/set 8
	inside busy passes /dev/stream 3
	local before=$(pages_read set)
	inside idle passes /dev/set 1
	report lost $(($(pages_read set) - before))
}

idle_sibling() {
	make_cgroup idle
	make_cgroup busy
	raw set 16
	raw stream 512
	timed _idle_sibling
}

# mapped_beside_heap SEED
mapped_beside_heap() {
	make_zram $((200 * u))
	raw stream 400
	timed ordinary mapped /dev/stream $((100 * u)) $((8 * u)) "$1"
}

mapped_stream() { mapped_beside_heap 0; }
mapped_pieces() { mapped_beside_heap "$SEED"; }

slow_stick() {
	make_cgroup writer
	make_cgroup reader
	make_slow_disk stick $((512 * u)) 1 $(latency 1000)
	raw fast 1500
	inside writer dd if=/dev/zero of=/dev/stick bs=64k >/dev/null 2>&1 3>&- &
	sleep 2
	timed inside reader ordinary read /dev/fast 1 >/run/reader
	report longest_wait "$(cat /run/reader)"
	# The rest of the writeback would take minutes.
	echo 0 >/sys/kernel/config/nullb/stick/power
}

# tree DIRECTORY UNITS KIB: files of so many KiB, 64 to a directory.
tree() {
	local files=$(($2 * u / $3 / 1024))
	for n in $(seq 0 $((files / 64))); do echo "$1/$n"; done | xargs mkdir -p
	awk -v top="$1" -v files=$files -v kib="$3" 'BEGIN {
		for (block = "x"; length(block) < 1024 * kib; ) block = block block
		for (n = 0; n < files; n++) {
			name = top "/" int(n / 64) "/" n; printf "%s", block >name; close(name)
		}
	}'
	drop_caches
}

_backup() {
	for n in 1 2 3 4; do
		tar -cf $DATA/$n.tar -C $DATA/$n .
		sha1sum $DATA/$n.tar >/dev/null
	done
}

backup() {
	ext4 170
	for n in 1 2 3 4; do tree $DATA/$n 20 128; done
	timed inside load _backup
}

_copy() {
	for n in 1 2 3 4 5 6; do
		cp $DATA/$n $DATA/$n.copy
		cmp $DATA/$n $DATA/$n.copy
	done
}

copy() {
	ext4 288
	for n in 1 2 3 4 5 6; do fill $n 24; done
	timed inside load _copy
}

_small_files() {
	for n in 1 2 3; do
		mkdir $DATA/out
		tar -xf $DATA/tree.tar -C $DATA/out
		rm -r $DATA/out
	done
}

small_files() {
	ext4 160
	tree $DATA/tree 48 32
	tar -cf $DATA/tree.tar -C $DATA/tree .
	drop_caches
	timed inside load _small_files
}

# Each round loads a table, indexes it, and reads it back.
_sqlite() {
	for n in 1 2 3 4; do
		sqlite3 $DATA/db "CREATE TABLE t$n (k, v);
			INSERT INTO t$n SELECT value * 7919 % 65537, zeroblob(3000)
				FROM generate_series(1, $((36 * u / 4096)));
			CREATE INDEX i$n ON t$n (k);
			SELECT count(v) FROM t$n INDEXED BY i$n WHERE k >= 0" >/dev/null
	done
}

sqlite() {
	ext4 170
	timed inside load _sqlite
}

$(echo "$case" | tr - _)
