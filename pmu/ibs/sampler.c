#include "pmu/ibs/sampler.h"
#include "pmu/access.h"

void ibs_stop(const struct pmu *pmu, const struct ibs_sampler *sampler)
{
    if (erratum_find(&pmu->part, SYMPTOM_IBS_INTERRUPT_STUCK)) {
        uint64_t control = pmu_read(sampler->control);

        if (control & sampler->enable)
            pmu_write(sampler->control, control & ~sampler->max_count);
    }
    pmu_write(sampler->control, 0);
}
