/* The C library's <limits.h> includes this one, so it cannot be included back. */
#ifndef INT_MAX
#define INT_MAX __INT_MAX__
#endif
#ifndef ULONG_MAX
#define ULONG_MAX (~0UL)
#endif
