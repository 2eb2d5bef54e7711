/* Gives each of several events a counter of its own. */
#ifndef PMU_CORE_ALLOCATOR_H
#define PMU_CORE_ALLOCATOR_H

#include "pmu/bank.h"

/*
 * Picks counters[i] from allowed[i], all different. It fails only if no such choice exists,
 * however the sets overlap.
 */
bool allocate_counters(const counter_set *allowed, unsigned count, unsigned *counters);

#endif
