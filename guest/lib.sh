# Shell functions for workloads and tests. Sizes are in bytes.

CGROUPS=/sys/fs/cgroup
MiB=1048576
. /job/settings

# report NAME VALUE: hand a figure to the host.
report() {
	echo "$1 $2" >&3
}

# field FILE NAME: the value on the line of FILE that starts with NAME.
field() {
	awk -v name="$2" '$1 == name { print $2; found = 1 } END { exit !found }' "$1"
}

# percentile PERCENT: of the numbers on standard input, by nearest rank.
percentile() {
	sort -n | awk -v p="$1" '{ sorted[NR] = $1 } END { print sorted[int((NR * p + 99) / 100)] }'
}

# host PROGRAM [ARG...]: run one of the host's programs.
host() {
	PATH=$HOST_PATH /bin/chroot /host "$@"
}

# make_disk NAME SIZE [SETTING=VALUE...]: /dev/NAME, with null_blk's settings or with model=MODEL.
make_disk() {
	local name=$1 size=$((($2 + MiB - 1) / MiB * MiB)) model= keep=0 setting
	shift 2
	for setting; do
		case $setting in
		model=*) model=${setting#*=} ;;
		memory_backed=*) keep=${setting#*=} ;;
		esac
	done
	model=${DISK:-$model}
	if [ -n "$model" ]; then
		_make_model_disk "$name" $size "$keep" "$model"
	else
		_make_null_disk "$name" $size "$@"
	fi
}

_make_null_disk() {
	local dir=/sys/kernel/config/nullb/$1 setting
	mkdir "$dir"
	echo $((($2 + MiB - 1) / MiB)) >"$dir/size"
	shift 2
	for setting in blocksize=4096 irqmode=0 "$@" power=1; do
		echo "${setting#*=}" >"$dir/${setting%%=*}"
	done
}

_make_model_disk() {
	local made
	made=$(disk "$2" "$3" $(eval "echo \$MODEL_$4"))
	echo "$1 ${made#* } $4" >>/run/.models
	ln -s "${made% *}" "/dev/$1"
}

# sysfs_of NAME: a disk's directory. A model has another name there.
sysfs_of() {
	echo "/sys/block/$(readlink "/dev/$1" || echo "$1")"
}

# make_slow_disk NAME SIZE MIB_A_SECOND [SETTING=VALUE...]: no model takes its place.
make_slow_disk() {
	local name=$1 size=$2 rate=$3
	shift 3
	_make_null_disk "$name" "$size" mbps="$rate" "$@"
	# null_blk never completes a request larger than what one of its 20 ms slices allows.
	echo $((rate < 4 ? rate * 16 : 64)) >"/sys/block/$name/queue/max_sectors_kb"
}

# latency MICROSECONDS: the settings for a disk that takes so long, on the guest's clock.
latency() {
	[ "$1" = 0 ] || echo irqmode=2 "completion_nsec=$(($1 * 1000))"
}

# readahead NAME KIB
readahead() {
	echo "$2" >"$(sysfs_of "$1")/queue/read_ahead_kb"
	echo "$2" >"$(_readahead_file "$1")"
}

# btrfs goes by a setting of its own, once it is mounted.
_readahead_file() {
	local dir=$(sysfs_of "$1") btrfs
	for btrfs in /sys/fs/btrfs/*/devices/"${dir##*/}"; do
		[ ! -e "$btrfs" ] || dir=${btrfs%/devices/*}
	done
	echo "$dir/bdi/read_ahead_kb"
}

# make_ext4 NAME: format /dev/NAME and mount it on /run/NAME.
make_ext4() {
	host mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0,nodiscard "/dev/$1"
	mkdir "/run/$1"
	mount "/dev/$1" "/run/$1"
}

# make_xfs NAME: likewise. It takes a disk of 300 MiB.
make_xfs() {
	host mkfs.xfs -q -K "/dev/$1"
	mkdir "/run/$1"
	mount -t xfs "/dev/$1" "/run/$1"
}

# make_btrfs NAME: likewise. It takes a disk of 128 MiB.
make_btrfs() {
	# Even when quiet, it writes a note where metrics are sought.
	host mkfs.btrfs -q -K "/dev/$1" >&2
	mkdir "/run/$1"
	mount -t btrfs "/dev/$1" "/run/$1"
}

# make_zram SIZE: swap in compressed memory.
make_zram() {
	echo "$1" >/sys/block/zram0/disksize
	mkswap /dev/zram0 >/dev/null
	swapon /dev/zram0
}

# make_swap SIZE MICROSECONDS [SETTING=VALUE...]: swap on a disk in RAM. A write to it needs a free
# page above the min watermark, so it can deadlock a guest that is short as a whole, under any engine.
make_swap() {
	local size=$1 delay=$2
	shift 2
	make_disk swap "$size" memory_backed=1 $(latency "$delay") "$@"
	mkswap /dev/swap >/dev/null
	swapon /dev/swap
}

drop_caches() {
	sync
	echo 3 >/proc/sys/vm/drop_caches
}

# carry_programs [SIZE]: unpack $PROGRAMS into memory, or onto a disk that holds SIZE.
carry_programs() {
	if [ -n "$1" ]; then
		make_disk programs $(($1 * 5 / 4 + 32 * MiB)) memory_backed=1 $(latency 100)
		make_ext4 programs
	else
		mkdir /run/programs
		mount -t tmpfs -o size=100% tmpfs /run/programs
	fi
	tar -xf "$PROGRAMS" -C /run/programs
	(
		cd /run/programs
		find . -mindepth 1 -type d -print0 | (cd / && xargs -0 mkdir -p)
		find . ! -type d | while read -r file; do
			[ -e "/$file" ] || ln -s "/run/programs/${file#./}" "/$file"
		done
	)
	PATH=/programs:$PATH
	drop_caches
}

# await PID COMMAND: until COMMAND succeeds. Fails if PID ends first, or after ten minutes.
await() {
	local tries=6000
	until eval "$2" >/dev/null 2>&1; do
		kill -0 "$1" 2>/dev/null || { wait "$1" && eval "$2" >/dev/null; return; }
		[ $((tries -= 1)) -gt 0 ] || { echo "not ready after ten minutes: $2" >&2; return 1; }
		usleep 100000
	done
}

# start_workload: gives programs what they expect of a machine, and starts the sampler.
start_workload() {
	mkdir -p /etc
	echo root:x:0:0::/run:/bin/sh >/etc/passwd
	echo 127.0.0.1 localhost >/etc/hosts
	ifconfig lo up
	: >/run/.workload
	# Each seed meets the kernel's two-second refresh of statistics at another moment.
	usleep $(((SEED - 1) * 1236000 % 2000000))
	drop_caches
	sampler /run/.measuring </dev/null >/dev/null 3>&-
}

# set_knob FILE VALUE
set_knob() {
	[ -f "$1" ] || { echo "this kernel has no $1" >&2; return 1; }
	printf '%s\n' "$2" 2>/dev/null >"$1" || { echo "$1 does not take $2" >&2; return 1; }
}

# make_cgroup NAME [LIMIT]
make_cgroup() {
	local parent=$(dirname "$CGROUPS/$1") limit=memory.limit_in_bytes
	if [ "$CGROUP_VERSION" = 2 ]; then
		limit=memory.max
		echo +memory >"$parent/cgroup.subtree_control"
	fi
	mkdir "$CGROUPS/$1"
	[ -z "$2" ] || echo "$2" >"$CGROUPS/$1/$limit"
}

# limit_cpu CGROUP PERCENT: of one CPU.
limit_cpu() {
	local dir=$CGROUPS part
	for part in $(echo "$1" | tr / ' '); do
		echo +cpu >"$dir/cgroup.subtree_control"
		dir=$dir/$part
	done
	echo "$(($2 * 1000)) 100000" >"$dir/cpu.max"
}

# inside CGROUP COMMAND [ARG...]
inside() (
	echo 0 >"$CGROUPS/$1/cgroup.procs" || exit
	shift
	"$@"
)

# apart COMMANDS: in a subshell, so that the variables that they set end with them.
apart() (
	eval "$1"
)

# add_user NAME: with a group of that name, and a home.
add_user() {
	local id=$((999 + $(wc -l </etc/passwd)))
	echo "$1:x:$id:$id::/run/.home/$1:/bin/sh" >>/etc/passwd
	echo "$1:x:$id:" >>/etc/group
	mkdir -p "/run/.home/$1"
	chown "$id:$id" "/run/.home/$1"
	chmod 1777 /tmp
}

# share_stage NAME: let any user reach $NAME, whatever lies above it on the host.
share_stage() {
	mkdir -p "/run/.stages/$1"
	eval "mount -o bind \"\$$1\" /run/.stages/$1; export $1=/host/run/.stages/$1"
}

# as_user NAME COMMANDS: in a new shell, which has these functions and the caller's aliases.
as_user() {
	HOME=/run/.home/$1 USER=$1 su -p -s /bin/sh "$1" -c "set -e; . /lib.sh
		$(alias | sed 's/^/alias /')
		$2"
}

# starve_kswapd: on one CPU, what is started from here on has to reclaim for itself.
starve_kswapd() {
	renice -n 19 -p "$(pidof kswapd0)"
	renice -n -20 -p $$
}

_disks() {
	(cd /sys/kernel/config/nullb && find . -mindepth 1 -type d | cut -c 3-)
	cut -d ' ' -f 1 /run/.models
}

# pages_read [DISK...]: from the named disks, or from all but the swap.
pages_read() {
	local disk sum=0
	for disk in ${*:-$(_disks | grep -vx swap)}; do
		sum=$((sum + $(awk '{ print $3 }' "$(sysfs_of "$disk")/stat") / 8))
	done
	echo $sum
}

# vm_pages NAME: a counter of /proc/vmstat, in pages of 4 KiB.
vm_pages() {
	echo $(($(field /proc/vmstat "$1") * PAGE_BYTES / 4096))
}

_counters() {
	echo "pages_read $(pages_read)"
	# A result's pages are of 4 KiB, whatever the kernel's are.
	# A page that zswap writes back to the disk is in both zswpout and pswpout.
	awk -v each=$((PAGE_BYTES / 4096)) '{ n[$1] = $2 * each }
	     END { print "pages_swapped_in", n["pswpin"] + n["zswpin"]
		   print "pages_swapped_out", n["pswpout"] + n["zswpout"] - n["zswpwb"]
		   print "pages_reclaimed", n["pgsteal_anon"] + n["pgsteal_file"] }' /proc/vmstat
	[ ! -e /proc/pressure/io ] ||
		awk -F = '/^some/ { printf "%s_seconds %.6f\n",
				    FILENAME ~ /io$/ ? "disk_wait" : "memory_stall", $NF / 1e6 }
		    ' /proc/pressure/io /proc/pressure/memory
	# The first virtio device is for the host's files, and a third for those of another architecture.
	awk '/virtio[02]/ { for (cpu = 2; $cpu ~ /^[0-9]+$/; cpu++) replies += $cpu }
	     END { print "host_requests", replies }' /proc/interrupts
	# Busy time is sampled by the tick, but idle time is exact.
	awk -v cpus="$(nproc)" 'FILENAME == "/proc/uptime" { now = $1 }
	     $1 == "cpu" { printf "cpu_seconds %.2f\n", now * cpus - ($5 + $6) / 100
			   printf "system_seconds %.2f\n", $4 / 100 }
	    ' /proc/uptime /proc/stat
}

_cgroups_below_root() {
	if [ "$CGROUP_VERSION" = 2 ]; then
		field $CGROUPS/cgroup.stat nr_descendants
	else
		awk '$1 == "memory" { print $3 - 1 }' /proc/cgroups
	fi
}

# A search makes an inode of every file that it passes, and kswapd would have to free them.
_few_cgroups() {
	[ "$(_cgroups_below_root)" -le 64 ]
}

# Of /proc/vmstat, and of each cgroup's memory.stat. A crowd of cgroups has only its root's.
_statistics() {
	local files=$CGROUPS/memory.stat
	! _few_cgroups || files=$(find $CGROUPS -name memory.stat)
	echo "$files" | xargs awk -v root=$CGROUPS '{
		name = FILENAME == "/proc/vmstat" ? "vmstat" : substr(FILENAME, length(root) + 1)
		print "change:" name ":" $1, $2 }' /proc/vmstat
}

# For a report's captions; see comparison/setup.py.
_report_setup() {
	local file disk dir zswap=/sys/module/zswap/parameters/enabled
	report setup:guest "$(field /proc/meminfo MemTotal:) $(nproc) $(cat $zswap 2>/dev/null || echo N)"
	! _few_cgroups || find $CGROUPS -name memory.max -o -name memory.limit_in_bytes |
		while read -r file; do
			dir=${file#$CGROUPS}
			report "setup:limit:${dir%/*}" "$(cat "$file")"
		done
	! grep -qs ^/dev/zram /proc/swaps || report setup:swap:zram
	for disk in $(_disks); do
		report "setup:disk:$disk" "$(cat "$(_readahead_file "$disk")") $(_speed "$disk")"
		dir=$(sysfs_of "$disk")
		! grep -qs "^/dev/${dir##*/} " /proc/swaps || report "setup:swap:$disk"
	done
}

# A model's name, or else nanoseconds and MiB a second. Only irqmode 2 has a delay.
_speed() {
	local dir=/sys/kernel/config/nullb/$1
	if [ -d "$dir" ]; then
		echo $(($(cat "$dir/irqmode") == 2 ? $(cat "$dir/completion_nsec") : 0)) "$(cat "$dir/mbps")"
	else
		awk -v name="$1" '$1 == name { print $3 }' /run/.models
	fi
}

# Report what happens between these two calls.
start_measuring() {
	_statistics >/run/.before
	: >/run/.measuring
	_counters >>/run/.before
	echo "seconds $(ordinary now)e-6" >>/run/.before
	# The profiler on the host watches for this system call.
	hostname measuring
}

stop_measuring() {
	hostname measured
	echo "seconds $(ordinary now)e-6" >/run/.after
	_counters >>/run/.after
	mv /run/.measuring /run/.samples
	_statistics >>/run/.after
	awk 'NR == FNR { before[$1] = $2; next }
	     !/^change:/ || $2 != before[$1] + 0 { printf "%s %.6f\n", $1, $2 - before[$1] }' /run/.before /run/.after >&3
	[ ! -e /run/.workload ] || _report_setup
}

# measure COMMAND [ARG...]: fails as the command does, once the figures are reported.
measure() {
	local status=0
	start_measuring
	"$@" || status=$?
	stop_measuring
	return $status
}
