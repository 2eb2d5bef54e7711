/* Names of registers and their fields, for evidence, the shell's dump and the HTML report. */
#ifndef PMU_REGISTERS_H
#define PMU_REGISTERS_H

#include "pmu/bits.h"

struct pmu;

struct register_info {
    const char *name;   /* in a row of several, the index follows it: PERF_CTL3 */
    const char *fields; /* "EventSelect=7:0 USR=16", or NULL */
    uint32_t address;   /* APIC registers go by their x2APIC numbers */
    uint8_t count;      /* 0 for a lone register */
    uint8_t stride;
};

/* Every row in turn, for index 0, 1, ...; then NULL. */
const struct register_info *register_row(unsigned index);
/* NULL for an address that has no name. *index is the register's place in its row. */
const struct register_info *register_find(uint32_t address, unsigned *index);

/* Calls `visit` for each state register that this PMU has in `units` (a unit_set). */
typedef void (*register_visitor)(uint32_t address, void *context);
void registers_visit(const struct pmu *pmu, unsigned units, register_visitor visit, void *context);

#endif
