// SPDX-License-Identifier: GPL-2.0
/* The kernel's headers come first, or their tracepoints would be created here too. */
#include "../strata.h"

#define CREATE_TRACE_POINTS
#include "trace.h"
