/* Which general counters may hold an event code. CPUID does not say, so this is a table. */
#ifndef PMU_CORE_CONSTRAINT_H
#define PMU_CORE_CONSTRAINT_H

#include "pmu/pmu.h"

/* `code` is the event's bits in a select. */
counter_set constraint_counters(const struct pmu *pmu, uint64_t code);

#endif
