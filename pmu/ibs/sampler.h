/* Drives this CPU's IBS samplers. */
#ifndef PMU_IBS_SAMPLER_H
#define PMU_IBS_SAMPLER_H

#include "pmu/pmu.h"

/* Stops the sampler and clears its control, in the way that the part's errata ask for. */
void ibs_stop(const struct pmu *pmu, const struct ibs_sampler *sampler);

#endif
