#ifndef PMU_UNCORE_DESCRIPTION_H
#define PMU_UNCORE_DESCRIPTION_H

#include "pmu/bank.h"

struct uncore_description {
    struct bank nb, llc, umc;
};

#endif
