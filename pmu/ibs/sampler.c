#include "pmu/ibs/sampler.h"

#include "kernel/paging.h"
#include "pmu/access.h"
#include "pmu/state.h"

uint64_t ibs_window(uint64_t passes, uint64_t memory, uint64_t code, uint32_t msr, uint64_t control,
                    uint64_t lead_in);

const struct ibs_sampler *ibs_next_sampler(const struct pmu *pmu, const struct ibs_sampler *last)
{
    if (!last && pmu->ibs.fetch.control)
        return &pmu->ibs.fetch;
    return last != &pmu->ibs.op && pmu->ibs.op.control ? &pmu->ibs.op : NULL;
}

uint64_t ibs_control(const struct ibs_sampler *sampler, uint64_t period)
{
    uint64_t max_count = (period / IBS_PERIOD_STEP & IBS_MAX_COUNT) | (period & OP_MAX_COUNT_HIGH);

    return sampler->enable | (sampler->options & OP_COUNT_OPS) | max_count;
}

uint64_t ibs_longest_period(const struct ibs_sampler *sampler)
{
    return IBS_MAX_COUNT * IBS_PERIOD_STEP | (sampler->max_count & OP_MAX_COUNT_HIGH);
}

void ibs_stop(const struct pmu *pmu, const struct ibs_sampler *sampler)
{
    if (erratum_find(&pmu->part, SYMPTOM_IBS_INTERRUPT_STUCK)) {
        uint64_t control = pmu_read(sampler->control);

        if (control & sampler->enable)
            pmu_write(sampler->control, control & ~sampler->max_count);
    }
    pmu_write(sampler->control, 0);
}

struct ibs_place ibs_place_of(const struct ibs_workload *workload, bool mirrored)
{
    struct ibs_place place = {(uint64_t)workload->code, (uint64_t)pmu_state()->scratch, 0};

    if (mirrored) {
        place.code = (uint64_t)large_page_mirror((void *)place.code);
        place.memory = (uint64_t)large_page_mirror((void *)place.memory);
    }
    return place;
}

uint64_t ibs_run(const struct ibs_sampler *sampler, uint64_t control, struct ibs_place place,
                 uint64_t passes)
{
    if (!pmu_announce(sampler->control, true, control))
        return 0;

    uint64_t after =
        ibs_window(passes, place.memory, place.code, sampler->control, control, place.lead_in);
    struct fault fault = last_fault();

    if (fault.raised)
        pmu_report_fault(sampler->control, true, control, fault);
    return after;
}

void ibs_read_sample(const struct ibs_sampler *sampler, struct ibs_sample *sample)
{
    FOR_EACH_BIT (offset, IBS_REGISTER(sampler->control) | sampler->registers)
        sample->registers[offset] = pmu_read(IBS_FIRST_MSR + offset);
}

unsigned ibs_lvt_count(void)
{
    if (!(pmu_read(APIC_VERSION_REGISTER) & APIC_VERSION_EXTENDED))
        return 0;
    return from_field(pmu_read(APIC_EXTENDED_FEATURES), APIC_EXTENDED_LVT_COUNT);
}

uint32_t ibs_lvt(void)
{
    uint64_t control = pmu_read(MSR_IBS_CTL);
    unsigned offset = control & IBS_CTL_LVT_OFFSET;

    return control & IBS_CTL_LVT_VALID && offset < ibs_lvt_count() ? APIC_EXTENDED_LVT + offset : 0;
}

bool ibs_lvt_taken(uint32_t lvt)
{
    uint64_t entry = handover_value(handover_current(), lvt) & LVT_FIELDS;

    /* 0 is the reset value. An operating system that ran before may have left IBS's own NMI. */
    return entry && !(entry & LVT_MASKED) && entry != LVT_NMI;
}
