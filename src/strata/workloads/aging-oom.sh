make_disk data $((limit / 2))
make_cgroup load "$limit"
measure inside load churn /dev/data $((limit / 2)) $((limit / 8 * 7)) "$workers" "$rounds"
report operations "$rounds"
