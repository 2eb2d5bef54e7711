#ifndef PMU_IBS_DESCRIPTION_H
#define PMU_IBS_DESCRIPTION_H

#include "pmu/bank.h"

struct ibs_description {
    uint32_t capabilities;
};

#endif
