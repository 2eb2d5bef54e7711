/* Everything read from a CPU to decide what its PMU is. The report prints it, for replay. */
#ifndef PMU_IDENTITY_H
#define PMU_IDENTITY_H

#include "pmu/bits.h"

struct identity_leaf {
    uint32_t leaf, subleaf;
    uint32_t eax, ebx, ecx, edx;
};

struct identity_msr {
    uint32_t address;
    uint64_t value;
};

#define IDENTITY_MAX_LEAVES 24
#define IDENTITY_MAX_MSRS   4

struct identity {
    struct identity_leaf leaves[IDENTITY_MAX_LEAVES];
    struct identity_msr msrs[IDENTITY_MAX_MSRS];
    unsigned leaf_count;
    unsigned msr_count;
};

/* Where the values come from: the running CPU, or a recording in a unit test. */
struct identity_source {
    void (*cpuid)(struct identity_leaf *leaf); /* given leaf and subleaf, fills the registers */
    bool (*read_msr)(uint32_t address, uint64_t *value);
};

void identity_capture(struct identity *identity, const struct identity_source *source);

/* All zero for a leaf beyond the CPU's highest. */
const struct identity_leaf *identity_leaf(const struct identity *identity, uint32_t leaf,
                                          uint32_t subleaf);
/* False, and a value of 0, for a register that CPUID does not promise or that faulted. */
bool identity_msr(const struct identity *identity, uint32_t address, uint64_t *value);

#endif
