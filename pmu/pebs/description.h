#ifndef PMU_PEBS_DESCRIPTION_H
#define PMU_PEBS_DESCRIPTION_H

#include "pmu/bank.h"

struct pebs_description {
    uint32_t capabilities;
};

#endif
