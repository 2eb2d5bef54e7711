/* pmu/feature.h explains the columns. */
#ifndef PMU_UNCORE_FEATURES_H
#define PMU_UNCORE_FEATURES_H

#define UNCORE_FEATURES(ROW)

#endif
