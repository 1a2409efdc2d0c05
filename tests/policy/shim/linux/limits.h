/* The C library's <limits.h> includes this one, so it cannot be included back. */
#ifndef ULONG_MAX
#define ULONG_MAX (~0UL)
#endif
