/* One view of the three kinds of shared unit. */
#ifndef PMU_UNCORE_UNIT_H
#define PMU_UNCORE_UNIT_H

#include "pmu/pmu.h"
#include "pmu/uncore/msrs.h"

struct shared_unit {
    const struct bank *bank;
    const struct uncore_unit *facts;
};

/* `unit` is UNIT_NB, UNIT_LLC or UNIT_UMC. One that the CPU lacks has no counters. */
static inline struct shared_unit shared_unit(const struct pmu *pmu, enum unit unit)
{
    const struct uncore_description *uncore = &pmu->uncore;

    if (unit == UNIT_NB)
        return (struct shared_unit){&uncore->nb, &uncore->nb_unit};
    if (unit == UNIT_LLC)
        return (struct shared_unit){&uncore->llc, &uncore->llc_unit};
    return (struct shared_unit){&uncore->umc, &uncore->umc_unit};
}

/* The memory controllers' counters have none. */
static inline uint32_t shared_rdpmc_index(enum unit unit, unsigned counter)
{
    if (unit == UNIT_LLC)
        return RDPMC_LLC + counter;
    return counter < NB_COUNTERS ? RDPMC_NB + counter : RDPMC_FABRIC_REST + counter - NB_COUNTERS;
}

#endif
