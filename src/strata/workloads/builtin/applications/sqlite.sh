write_logs() {
	mkdir /run/data/logs
	seq 200000 >/run/log
	for n in $(seq "$logs"); do head -c $MiB /run/log >/run/data/logs/$n; done
}

# Each search logs a line, with its time in microseconds.
search_again_and_again() {
	while :; do
		local start=$(ordinary now)
		grep -r 'ERROR: out of memory' /run/data/logs || [ $? = 1 ]
		echo $(($(ordinary now) - start)) >>/run/searches
		sleep "$pause"
	done
}

# look_up SEED. SQLite's own random() takes none.
look_up() {
	for query in $(seq $((lookups / 1000))); do
		echo "WITH RECURSIVE draws(x) AS (SELECT $(($1 * 1000003 + query * 7919))
			UNION ALL SELECT x * 48271 % 2147483647 FROM draws LIMIT 1000)
			SELECT 'found ' || count(v) FROM draws CROSS JOIN t ON id = 1 + x % $rows;"
	done | sqlite3 -bail -cmd ".timer on" /run/data/db
}

look_up_and_count_searches() {
	: >/run/searches
	look_up "$SEED" >/run/queries
	grep ^found /run/queries
	report p99 $(awk '/^Run Time/ { print $4 * 1000 }' /run/queries | percentile 99)
	awk '{ sum += $1 } END { if (NR) print "search", sum / NR / 1000 }' /run/searches >&3
}
