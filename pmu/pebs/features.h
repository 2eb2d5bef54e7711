/* pmu/feature.h explains the columns. */
#ifndef PMU_PEBS_FEATURES_H
#define PMU_PEBS_FEATURES_H

#define PEBS_FEATURES(ROW)

#endif
