# SPDX-License-Identifier: GPL-2.0

obj-y := access.o aging.o control.o debugfs.o evict.o isolate.o lists.o \
	 reclaim.o report.o shadow.o stats.o switch.o sysfs.o throttle.o ttl.o
obj-y += policy/admission.o policy/balance.o policy/budget.o policy/feedback.o \
	 policy/timeline.o
obj-y += around.o harvest.o
obj-$(CONFIG_LRU_GEN_WALKS_MMU) += bloom.o walk.o
obj-$(CONFIG_MEMCG) += heat.o reparent.o sweep.o policy/heat.o
obj-$(CONFIG_TRACEPOINTS) += trace.o
obj-$(CONFIG_STRATA_DEBUG) += check.o
obj-$(CONFIG_STRATA_KUNIT_TEST) += tests/folio_kunit.o tests/shadow_kunit.o
