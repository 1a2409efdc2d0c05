/* The few kernel headers that mm/strata/policy includes, for building it on the host. */
#include <stdbool.h>
