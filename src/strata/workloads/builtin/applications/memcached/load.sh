export SOCKET=/run/memcached.sock
CONNECTIONS=4
# What memcached's slab classes give a 2,000-byte value.
ITEM_BYTES=2320

# memcaslap counts each connection's items in units of 1,024.
window=$(((limit * 3 / 2 / ITEM_BYTES / CONNECTIONS + 512) / 1024))
warm_up_gets=$((window * 1024 * CONNECTIONS))

server_stat() {
	memcstat --servers=$SOCKET | awk -v name="$1:" '$1 == name { print $2 }'
}

# With no sets in its mix, memcaslap first stores every item.
fill_and_read() {
	printf 'key\n32 32 1\nvalue\n2000 2000 1\ncmd\n0 0\n1 1\n' >/run/mix
	LD_PRELOAD=/run/shim.so memcaslap --servers=server:1 --cfg_cmd=/run/mix --threads=1 \
		--concurrency=$CONNECTIONS --win_size=${window}k --execute_number=$((warm_up_gets + gets))
}
