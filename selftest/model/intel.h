/* Intel's registers, written out again so that the tests share no constant with the model. */
#ifndef SELFTEST_MODEL_INTEL_H
#define SELFTEST_MODEL_INTEL_H

#include "selftest/model/rig.h"

#define SELECT(n)       (0x186 + (n))
#define COUNTER(n)      (0xc1 + (n))
#define WIDE_COUNTER(n) (0x4c1 + (n))
#define FIXED(n)        (0x309 + (n))
#define DEBUGCTL        0x1d9
#define CAPABILITIES    0x345
#define FIXED_CONTROL   0x38d
#define STATUS          0x38e
#define CONTROL         0x38f
#define STATUS_RESET    0x390
#define STATUS_SET      0x391
#define IN_USE          0x392

#define FIXED_BIT(n) BIT(32 + (n))

enum {
    CYCLES = 0x003c,
    INSTRUCTIONS = 0x00c0,
    BRANCHES = 0x00c4,
    LOADS = 0x81d0
};

/* For selftest/model/counting.h. */
#define BASIC_SELECT  SELECT
#define BASIC_COUNTER COUNTER

#include "selftest/model/counting.h"

static inline bool refuses(uint32_t msr, uint64_t value)
{
    return rig_try_write(msr, value) == PMUSIM_GP;
}

#endif
