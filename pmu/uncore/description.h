/* AMD's shared counters: northbridge or data fabric, last-level cache, memory controllers. */
#ifndef PMU_UNCORE_DESCRIPTION_H
#define PMU_UNCORE_DESCRIPTION_H

#include "pmu/bank.h"

/* What a bank does not say about a shared unit. */
struct uncore_unit {
    uint64_t enable;   /* in a select */
    uint64_t traffic;  /* a select, less `enable`, for an event that memory traffic advances */
    uint64_t attested; /* the counters that a production driver relies on */
    unsigned count;    /* as listed, which may be more than a bank can hold */
    bool count_in_cpuid;
    bool layout_attested;  /* of the select, beyond event, unit mask and enable */
    bool traffic_attested; /* the event is known to count on this part */
    bool may_be_per_node;  /* within the CPUs that bank.sharing names */
};

struct uncore_description {
    struct bank nb, llc, umc;
    struct uncore_unit nb_unit, llc_unit, umc_unit;
};

#endif
