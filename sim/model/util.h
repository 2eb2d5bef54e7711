/* Bit fields, allocation and error text. */
#ifndef SIM_MODEL_UTIL_H
#define SIM_MODEL_UTIL_H

#include "sim/model/model.h"

#define BIT(n)          (UINT64_C(1) << (n))
#define BITS(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The lowest `count` bits, for a count below 64. */
static inline uint64_t sim_low_bits(unsigned count)
{
    return BIT(count) - 1;
}

/* The field of `value` that a contiguous mask selects. */
static inline uint64_t sim_field(uint64_t value, uint64_t mask)
{
    return (value & mask) >> __builtin_ctzll(mask);
}

/* `field` moved into the place of a contiguous mask, and cut to it. */
static inline uint64_t sim_place(uint64_t field, uint64_t mask)
{
    return (field << __builtin_ctzll(mask)) & mask;
}

static inline uint64_t sim_replace(uint64_t value, uint64_t mask, uint64_t field)
{
    return (value & ~mask) | sim_place(field, mask);
}

static inline uint64_t sim_if(bool condition, uint64_t bits)
{
    return condition ? bits : 0;
}

static inline uint64_t sim_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline bool sim_within(uint64_t value, uint64_t first, uint64_t last)
{
    return value >= first && value <= last;
}

/* Zeroed memory. Both end the program when there is none. */
void *sim_allocate(size_t count, size_t size);
/* Makes room for element number `count` of an array that only this function has sized. */
void *sim_grow(void *array, size_t count, size_t size);

/* Fills in `error` and returns false. */
bool sim_fail(struct pmusim_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Cuts white space off both ends, in place. */
char *sim_trim(char *text);

#endif
