/* AMD's registers, written out again so that the tests share no constant with the model. */
#ifndef SELFTEST_MODEL_AMD_H
#define SELFTEST_MODEL_AMD_H

#include "selftest/model/rig.h"

#define SELECT(n)         (0xc0010200 + 2 * (n))
#define COUNTER(n)        (0xc0010201 + 2 * (n))
#define LEGACY_SELECT(n)  (0xc0010000 + (n))
#define LEGACY_COUNTER(n) (0xc0010004 + (n))
#define STATUS            0xc0000300
#define CONTROL           0xc0000301
#define STATUS_CLEAR      0xc0000302
#define STATUS_SET        0xc0000303
#define DEBUG_CTL         0x1d9
#define FETCH_CTL         0xc0011030
#define FETCH_LINEAR      0xc0011031
#define OP_CTL            0xc0011033
#define OP_RIP            0xc0011034
#define OP_DATA           0xc0011035
#define OP_DATA_3         0xc0011037
#define IBS_CTL           0xc001103a
#define IBS_LVT           0x851

#define USR    BIT(16)
#define OS     BIT(17)
#define INT    BIT(20)
#define EN     BIT(22)
#define ON     (USR | OS | EN)
#define WRAP   BIT(48)
#define MASKED BIT(16)

#define FETCH_EN  BIT(48)
#define FETCH_VAL BIT(49)
#define OP_EN     BIT(17)
#define OP_VAL    BIT(18)

enum {
    CYCLES = 0x76,
    INSTRUCTIONS = 0xc0,
    BRANCHES = 0xc2
};

/* What counter n, one of the first four, counts over so many passes and the stopping WRMSR. */
static inline uint64_t measure(unsigned n, uint64_t select, unsigned passes)
{
    rig_write(LEGACY_COUNTER(n), 0);
    rig_write(LEGACY_SELECT(n), select);
    rig_loop(passes);
    rig_write(LEGACY_SELECT(n), 0);
    return rig_read(LEGACY_COUNTER(n));
}

/* Starts counter n, to interrupt after so many branches. */
static inline void arm(unsigned n, unsigned branches)
{
    rig_write(RIG_LVTPC, RIG_NMI);
    rig_write(LEGACY_COUNTER(n), WRAP - branches);
    rig_write(LEGACY_SELECT(n), BRANCHES | ON | INT);
}

#endif
