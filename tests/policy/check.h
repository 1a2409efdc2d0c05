/* A policy test is a program. Its argument seeds the property tests. */
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)							\
	do {									\
		if (!(condition)) {						\
			fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__,	\
				__func__, #condition);				\
			exit(1);						\
		}								\
	} while (0)

#define REPEAT(times) for (int repeat = 0; repeat < (times); repeat++)

/* From @low to @high, both included. */
static inline unsigned long between(unsigned long low, unsigned long high)
{
	return low + ((unsigned long)random() << 31 | random()) % (high - low + 1);
}

static inline unsigned long gap(unsigned long a, unsigned long b)
{
	return a > b ? a - b : b - a;
}

static void run_tests(void);

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	run_tests();
	return 0;
}
