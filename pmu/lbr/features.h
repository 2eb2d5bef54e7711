/* pmu/feature.h explains the columns. */
#ifndef PMU_LBR_FEATURES_H
#define PMU_LBR_FEATURES_H

#define LBR_FEATURES(ROW)

#endif
