/* The shared counters' registers (APM vol. 2, 13.2; Linux, arch/x86/events/amd/uncore.c). */
#ifndef PMU_UNCORE_MSRS_H
#define PMU_UNCORE_MSRS_H

#include "pmu/core/msrs.h"

/* Each select is followed by its counter. */
#define UNCORE_STRIDE 2
#define UNCORE_WIDTH  48

#define MSR_LLC_PERF_CTL 0xC0010230
#define MSR_NB_PERF_CTL  0xC0010240
#define MSR_UMC_PERF_CTL 0xC0010800

/* The most that any part has. */
#define L2I_COUNTERS       4
#define L3_COUNTERS        6
#define NB_COUNTERS        4
#define FABRIC_COUNTERS    16
#define UMC_KNOWN_COUNTERS 64

#define UMC_COUNTERS_EACH 4 /* for one controller */

#define UNCORE_COMMON_SELECT (SELECT_EVENT | SELECT_UNIT_MASK | SELECT_EN)

#define FABRIC_EVENT_TOP         BITS(60, 59)
#define FABRIC_V2_EVENT_HIGH     BITS(37, 32)
#define FABRIC_V2_UNIT_MASK_HIGH BITS(27, 24)

#define L3_SLICE_MASK  BITS(51, 48)
#define L3_THREAD_MASK BITS(63, 56)

#define L3_ZEN3_CORE_ID     BITS(44, 42)
#define L3_ZEN3_ALL_SLICES  BIT(46)
#define L3_ZEN3_ALL_CORES   BIT(47)
#define L3_ZEN3_SLICE_ID    BITS(50, 48)
#define L3_ZEN3_THREAD_MASK BITS(57, 56)

#define UMC_READ_WRITE_MASK BITS(9, 8)
#define UMC_ENABLE          BIT(31)
#define UMC_OVERFLOW        BIT(48) /* in the counter */

/* RDPMC indices (APM vol. 3). The fabric's come in two runs. */
#define RDPMC_NB          6
#define RDPMC_LLC         10
#define RDPMC_FABRIC_REST 16

#endif
