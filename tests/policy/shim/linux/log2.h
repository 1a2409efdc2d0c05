#define ilog2(value) (63 - __builtin_clzl(value))
