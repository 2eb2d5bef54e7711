/* pmu/feature.h explains the columns. */
#ifndef PMU_IBS_FEATURES_H
#define PMU_IBS_FEATURES_H

#define IBS_FEATURES(ROW)

#endif
