bench() {
	pgbench -h /tmp -U postgres --no-vacuum --protocol=prepared "$@" postgres
}

# Each report logs a line, with its time in microseconds.
report_again_and_again() {
	while :; do
		local start=$(ordinary now)
		echo 'SELECT kind, count(*) FROM events GROUP BY kind' | bench -t 1 -f - >/dev/null
		echo $(($(ordinary now) - start)) >>/run/reports
		sleep "$pause"
	done
}

# look_up COUNT SEED [OPTION...]
look_up() {
	local count=$1 seed=$2
	shift 2
	bench --select-only --client="$clients" --transactions=$((count / clients)) \
		--random-seed="$seed" "$@"
}

look_up_and_count_reports() {
	: >/run/reports
	look_up "$lookups" "$SEED" --log --log-prefix=/run/lookups
	awk '{ sum += $1 } END { if (NR) print "scan", sum / NR / 1000 }' /run/reports >&3
}

report_percentile() {
	report p99 $(cut -d ' ' -f 3 /run/lookups.* | percentile 99)
}
