# Sizes are in units of a 64th of the limit, which is 1 MiB by default.
u=$((limit / 64 / 65536 * 65536))
SET=$((48 * u))
# Each page of two sets is used about three times to warm up, and as often while measured.
USES=$((6 * SET / 4096))
SLOW_US=2000
FAST_US=100

# raw NAME SIZE MICROSECONDS: a disk of zeroes. It is held open, or its cache would go.
raw() {
	make_disk "$1" "$2" $(latency "$3")
	sleep 100000 <"/dev/$1" >/dev/null 2>&1 3>&- &
}

# As raw, for random reads alone.
seeking() {
	raw "$@"
	readahead "$1" 0
}

# Programs call this as they go, so it goes into lib.sh. DEAR and CHEAP count the misses.
cat >>/lib.sh <<'EOF'
swapped_in() { vm_pages pswpin; }
mark() {
	[ "$1" != measuring ] || start_measuring
	echo $(ordinary now) $($DEAR) $($CHEAP) >>/run/marks
	[ "$1" != done ] || stop_measuring
}
EOF
. /lib.sh

# counting DEAR CHEAP: the commands that count each side's misses.
counting() {
	export DEAR=$1 CHEAP=$2
}

# mixed CGROUP REGION...: workset's regions, all used at random.
mixed() {
	local cgroup=$1
	shift
	inside "$cgroup" workset seed "$SEED" "$@" \
		sh "mark warming" mix $USES sh "mark measuring" mix $USES sh "mark done"
}

heap() {
	echo anon "$1" touch 0 "$1"
}

two_disks() {
	seeking slow $SET $SLOW_US
	seeking fast $SET $FAST_US
	counting "pages_read slow" "pages_read fast"
	mixed load "$1" /dev/slow $SET "$1" /dev/fast $SET
}

disks() { two_disks open; }
mapped_disks() { two_disks map; }

fast_swap() {
	make_zram $((3 * SET))
	seeking slow $SET $SLOW_US
	counting pages_read swapped_in
	mixed load $(heap $SET) open /dev/slow $SET
}

on_disk_swap() {
	make_swap $((2 * SET)) "$1"
	seeking fast $SET $FAST_US
	counting swapped_in pages_read
	mixed load $(heap $SET) open /dev/fast $SET
}

slow_swap() { on_disk_swap $SLOW_US; }
even_swap() { on_disk_swap $FAST_US; }

# The file is too large to keep. The heap has been swapped once, and is used 32 times as often.
hot_heap() {
	local rounds="" round="use 0 random 8192 use 1 random 256"
	for n in $(seq $((SET / 4096 / 256))); do rounds="$rounds $round"; done
	make_zram $((3 * SET))
	seeking slow $((4 * SET)) $SLOW_US
	counting pages_read swapped_in
	inside load workset seed "$SEED" $(heap $((32 * u))) open /dev/slow $((4 * SET)) \
		random $((40 * u / 4096)) use 0 advise pageout 0 $((32 * u)) \
		sh "mark warming" $rounds sh "mark measuring" $rounds sh "mark done"
}

high() {
	echo $((32 * u)) >$CGROUPS/load/memory.high
	make_zram $((3 * SET))
	seeking fast $SET $FAST_US
	counting pages_read swapped_in
	mixed load $(heap $((24 * u))) map /dev/fast $((24 * u))
}

# beside_scan SET SIZE TABLE OFFSET LOOKUPS LAPS [WARM_UP_LAPS]: the table runs from OFFSET to its end.
beside_scan() {
	local load="ordinary lookups $1 $2 $3 $4 $5"
	mark warming
	inside load $load "${7:-$6}" "$drop" $((SEED + 100))
	mark measuring
	inside load $load "$6" "$drop" "$SEED"
	mark done
}

lookups() {
	raw set $SET $FAST_US
	raw table $((64 * u)) $FAST_US
	counting "pages_read set" "pages_read table"
	beside_scan /dev/set $SET /dev/table 0 12 6
}

one_file() {
	raw both $((SET + 64 * u)) $FAST_US
	counting true true
	beside_scan /dev/both $SET /dev/both $SET 12 6
}

ext4() {
	make_disk data $((128 * u + 48 * MiB)) memory_backed=1 $(latency $FAST_US)
	make_ext4 data
	counting true true
}

one_fs() {
	ext4
	dd if=/dev/zero of=/run/data/set bs=$u count=48 oflag=direct 2>/dev/null
	dd if=/dev/zero of=/run/data/table bs=$u count=64 oflag=direct 2>/dev/null
	beside_scan /run/data/set $SET /run/data/table 0 12 5 3
}

# Rows are of 1 KiB. SQLite's own random() takes no seed.
sqlite() {
	local rows=$((SET / 1024))
	ext4
	mark warming
	sqlite3 /run/data/db "PRAGMA journal_mode = off;
		CREATE TABLE keyed (id INTEGER PRIMARY KEY, v); CREATE TABLE scanned (v);
		INSERT INTO keyed SELECT value, zeroblob(980) FROM generate_series(1, $rows);
		INSERT INTO scanned SELECT zeroblob(980) FROM generate_series(1, $((u / 16)))" >/dev/null
	drop_caches
	for round in $(seq 8); do
		echo "WITH RECURSIVE draws(x) AS (SELECT $((SEED * 1000003 + round * 7919))
			UNION ALL SELECT x * 48271 % 2147483647 FROM draws LIMIT $((rows * 10000 / 36864)))
			SELECT count(v) FROM draws CROSS JOIN keyed ON id = 1 + x % $rows;
			SELECT sum(length(v)) FROM scanned;"
	done >/run/queries
	mark measuring
	inside load sqlite3 -bail /run/data/db </run/queries >/dev/null
	mark done
}

# The table fits and is always in use, and the lookups are too scattered to gain from memory.
hot_table() {
	raw set $((4 * SET)) $FAST_US
	raw table $((32 * u)) $FAST_US
	counting "pages_read set" "pages_read table"
	beside_scan /dev/set $((4 * SET)) /dev/table 0 1 40
}

# take_turns SEED: so that both read as often, whoever waits.
take_turns() {
	for turn in $(seq "$1" $(($1 + 47))); do
		inside load/dear workset seed "$turn" open /dev/slow $SET random $((USES / 96))
		inside load/cheap workset seed "$turn" open /dev/fast $SET random $((USES / 96))
	done
}

tenants() {
	seeking slow $SET $SLOW_US
	seeking fast $SET $FAST_US
	make_cgroup load/dear
	make_cgroup load/cheap
	counting "pages_read slow" "pages_read fast"
	mark warming
	take_turns $((SEED * 1000))
	mark measuring
	take_turns $((SEED * 1000 + 500))
	mark done
}

$(echo "$case" | tr - _)
awk '{ for (n = 1; n <= 3; n++) { since[n] = $n - last[n]; last[n] = $n } }
     NR == 2 { print "warm_up", since[1] }
     END { print "elapsed", since[1]
	   if (NF == 3) printf "dear_misses %d\ncheap_misses %d\n", since[2], since[3] }' /run/marks >&3
