/* The PMU's registers as firmware left them. */
#ifndef PMU_HANDOVER_H
#define PMU_HANDOVER_H

#include "pmu/feature.h"
#include "pmu/registers.h"

#define HANDOVER_MAX_VALUES 96

struct handover_value {
    uint32_t address;
    uint8_t role; /* enum register_role */
    uint8_t unit; /* enum unit */
    uint64_t value;
};

/* Only registers that were not zero are listed. */
struct handover {
    struct handover_value values[HANDOVER_MAX_VALUES];
    unsigned count;
    bool recorded;
};

void handover_record(struct handover *handover, const struct pmu *pmu, unit_set units);
/* This CPU's record. */
const struct handover *handover_current(void);
uint64_t handover_value(const struct handover *handover, uint32_t address);

#endif
