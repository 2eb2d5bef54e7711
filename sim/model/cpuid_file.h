/* The text that `cpuid -r` prints, with optional `msr ADDRESS: VALUE` lines and # comments. */
#ifndef SIM_MODEL_CPUID_FILE_H
#define SIM_MODEL_CPUID_FILE_H

#include "sim/model/model.h"

enum {
    SIM_FILE_LIMIT_MIB = 64, /* a machine of 768 threads prints about 5 */
    SIM_BLOCK_LIMIT = 1024,  /* lines of each kind for one CPU; real parts have under 200 */
};

struct sim_leaf {
    uint32_t eax, ebx, ecx, edx;
};

struct sim_leaf_line {
    uint32_t leaf, subleaf;
    struct sim_leaf value;
};

struct sim_msr_line {
    uint32_t address;
    uint64_t value;
};

struct sim_block {
    struct sim_leaf_line *leaves;
    size_t leaf_count;
    struct sim_msr_line *msrs;
    size_t msr_count;
};

struct sim_cpuid_file {
    struct sim_block *blocks;
    size_t block_count;
};

/* On failure `file` is left empty. `name` is for messages. */
bool sim_parse_cpuid(struct sim_cpuid_file *file, const char *name, const char *text, size_t size,
                     struct pmusim_error *error);
bool sim_load_cpuid(struct sim_cpuid_file *file, const char *path, struct pmusim_error *error);
void sim_free_cpuid(struct sim_cpuid_file *file);

/* NULL if the block has no such line. */
const struct sim_leaf *sim_find_leaf(const struct sim_block *block, uint32_t leaf,
                                     uint32_t subleaf);
const uint64_t *sim_find_msr(const struct sim_block *block, uint32_t address);

#endif
