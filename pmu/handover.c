#include "pmu/handover.h"

#include "pmu/access.h"
#include "pmu/state.h"

struct recording {
    struct handover *handover;
    enum unit unit;
};

static void record_register(uint32_t address, enum register_role role, void *context)
{
    const struct recording *recording = context;
    struct handover *handover = recording->handover;
    uint64_t value = role == ROLE_SAMPLE ? 0 : pmu_read(address);

    if (value && handover->count < HANDOVER_MAX_VALUES)
        handover->values[handover->count++] =
            (struct handover_value){address, role, recording->unit, value};
}

void handover_record(struct handover *handover, const struct pmu *pmu, unit_set units)
{
    FOR_EACH_BIT (unit, units) {
        struct recording recording = {handover, unit};

        registers_visit(pmu, BIT(unit), record_register, &recording);
    }
    handover->recorded = true;
}

const struct handover *handover_current(void)
{
    return &pmu_state()->handover;
}

uint64_t handover_value(const struct handover *handover, uint32_t address)
{
    for (unsigned i = 0; i < handover->count; i++)
        if (handover->values[i].address == address)
            return handover->values[i].value;
    return 0;
}
