/* Stands in for pmu/registers.c, whose tables come with drivers that need the kernel. */
#include "pmu/registers.h"

static const struct register_info rows[] = {
    {"LVTPC", "Vector=7:0 Mask=16", 0x834, 0, 0},
    {"PERF_CTL", NULL, 0xc0010200, 6, 2},
};

const struct register_info *register_row(unsigned index)
{
    return index < ARRAY_SIZE(rows) ? &rows[index] : NULL;
}

const struct register_info *register_find(uint32_t address, unsigned *index)
{
    *index = 0;
    return address == rows[0].address ? &rows[0] : NULL;
}
