/* The CPUID leaves that describe a PMU, and the bits that more than one unit looks at. */
#ifndef PMU_LEAVES_H
#define PMU_LEAVES_H

#include "pmu/bits.h"

#define LEAF_VENDOR            0x0
#define LEAF_FEATURES          0x1
#define LEAF_STRUCTURED        0x7
#define LEAF_PERFMON           0xA
#define LEAF_CORE_TYPE         0x1A
#define LEAF_ARCH_LBR          0x1C
#define LEAF_PERFMON_EXT       0x23
#define LEAF_HYPERVISOR        0x40000000
#define LEAF_EXTENDED          0x80000000
#define LEAF_EXTENDED_FEATURES 0x80000001
#define LEAF_CAPACITY          0x80000008
#define LEAF_IBS               0x8000001B
#define LEAF_EXTENDED_2        0x80000021
#define LEAF_PERFMON_V2        0x80000022

#define FEATURES_ECX_DTES64     BIT(2)
#define FEATURES_ECX_PDCM       BIT(15)
#define FEATURES_ECX_AVX        BIT(28)
#define FEATURES_ECX_HYPERVISOR BIT(31)
#define FEATURES_EDX_DS         BIT(21)

#define STRUCTURED_EBX_HLE              BIT(4)
#define STRUCTURED_EBX_RTM              BIT(11)
#define STRUCTURED_EDX_RTM_ALWAYS_ABORT BIT(11)
#define STRUCTURED_EDX_TSX_FORCE_ABORT  BIT(13)
#define STRUCTURED_EDX_HYBRID           BIT(15)
#define STRUCTURED_EDX_ARCH_LBR         BIT(19)
#define STRUCTURED1_EAX_PERFMON_EXT     BIT(8)

#define PERFMON_EDX_NO_ANY_THREAD BIT(15)

enum perfmon_ext_subleaf {
    SUBLEAF_COUNTERS = 1,
    SUBLEAF_AUTO_RELOAD,
    SUBLEAF_EVENTS,
    SUBLEAF_PEBS_CAPABILITIES,
    SUBLEAF_PEBS_COUNTERS,
};
#define PERFMON_EXT_EBX_UMASK2      BIT(0)
#define PERFMON_EXT_EBX_EQUAL       BIT(1)
#define PERFMON_EXT_EBX_RDPMC_BLOCK BIT(2)

#define EXTENDED_ECX_SVM         BIT(2)
#define EXTENDED_ECX_EXT_APIC    BIT(3)
#define EXTENDED_ECX_IBS         BIT(10)
#define EXTENDED_ECX_PERFCTR_EXT BIT(23)
#define EXTENDED_ECX_PERFCTR_NB  BIT(24)
#define EXTENDED_ECX_PERFCTR_LLC BIT(28)

#define CAPACITY_EBX_IRPERF          BIT(1)
#define CAPACITY_EBX_BRS             BIT(31)
#define EXTENDED2_EAX_PRECISE_RETIRE BIT(12)

#define PERFMON_V2_EAX_GLOBAL BIT(0)
#define PERFMON_V2_EAX_LBR    BIT(1)
#define PERFMON_V2_EAX_FREEZE BIT(2)

#endif
