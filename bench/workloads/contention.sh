streams() { echo open "$1" 64M touch 0 64M touch 0 64M; }
reads() { echo open "$1" 64M random 16000; }
faults() { echo map "$1" 64M advise random 0 64M random 16000; }

on_each_cpu() {
	local pids=
	for n in $(seq "$(nproc)"); do
		inside load workset seed $((SEED * 10 + n)) $("$load" "/dev/data$n") &
		pids="$pids $!"
	done
	for pid in $pids; do wait "$pid"; done
}

for n in $(seq "$(nproc)"); do make_disk "data$n" $((64 * MiB)); done
echo 0 >/proc/lock_stat
measure on_each_cpu
# The fifth of the twelve columns is the total wait; see the kernel's lockstat.rst.
awk -v pages="$(vm_pages pgsteal_file)" '
	/lru_lock: / && NF == 13 { print "waited", $6 * 1000 / pages; found = 1; exit }
	END { exit !found }' /proc/lock_stat >&3
