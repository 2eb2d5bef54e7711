#ifndef PMU_LBR_DESCRIPTION_H
#define PMU_LBR_DESCRIPTION_H

#include "pmu/bank.h"

struct lbr_description {
    uint32_t capabilities;
};

#endif
