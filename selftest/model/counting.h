/* What the vendors' counters have in common. amd.h and intel.h include it. */
#ifndef SELFTEST_MODEL_COUNTING_H
#define SELFTEST_MODEL_COUNTING_H

#define USR    BIT(16)
#define OS     BIT(17)
#define INT    BIT(20)
#define EN     BIT(22)
#define ON     (USR | OS | EN)
#define WRAP   BIT(48)
#define MASKED BIT(16)

/* What counter n counts over so many passes and the stopping WRMSR. */
static inline uint64_t measure(unsigned n, uint64_t select, unsigned passes)
{
    rig_write(BASIC_COUNTER(n), 0);
    rig_write(BASIC_SELECT(n), select);
    rig_loop(passes);
    rig_write(BASIC_SELECT(n), 0);
    return rig_read(BASIC_COUNTER(n));
}

/* Starts counter n, to interrupt after so many branches. */
static inline void arm(unsigned n, unsigned branches)
{
    rig_write(RIG_LVTPC, RIG_NMI);
    rig_write(BASIC_COUNTER(n), WRAP - branches);
    rig_write(BASIC_SELECT(n), BRANCHES | ON | INT);
}

#endif
