/* Prints the pages in the cgroup "a", as the KVM selftests' parser reads them. */
#include <stdarg.h>

#include "lru_gen_util.c"

void test_assert(bool holds, const char *text, const char *file, unsigned int line,
		 const char *format, ...)
{
	if (!holds) {
		fprintf(stderr, "%s:%u: %s\n", file, line, text);
		exit(1);
	}
}

int main(void)
{
	struct memcg_stats stats;

	lru_gen_do_aging(&stats, "a");
	printf("%ld\n", lru_gen_sum_memcg_stats(&stats));
	return 0;
}
