/* Drives this CPU's core counters, general and fixed alike. */
#ifndef PMU_CORE_COUNTER_H
#define PMU_CORE_COUNTER_H

#include "pmu/core/msrs.h"
#include "pmu/pmu.h"

struct msr_write {
    uint64_t msr;
    uint64_t value;
};

const struct bank *counter_bank(unsigned counter);
uint32_t counter_value_msr(unsigned counter);
/* For a fixed counter, FIXED_CTR_CTRL. */
uint32_t counter_select_msr(unsigned counter);
/* Where the bits of `select` lie in that register. A fixed counter has no event bits. */
uint64_t counter_select_bits(unsigned counter, uint64_t select);
uint32_t counter_rdpmc_index(unsigned counter);
/* All bits of the counter's width. */
uint64_t counter_mask(unsigned counter);

uint64_t counter_read(unsigned counter);
/* Where only sign-extending writes exist, this stores what they store. */
void counter_write(unsigned counter, uint64_t value);
/* So that the counter wraps after `events`. */
void counter_preload(unsigned counter, uint64_t events);
/* Whether a preloaded counter has wrapped, by its top bit. */
bool counter_wrapped(unsigned counter);

/* The write that counter_program() makes. The caller must make it. */
struct msr_write counter_prepare(unsigned counter, uint64_t select);
/* Writes the counter's own control, and leaves global control alone. */
void counter_program(unsigned counter, uint64_t select);
/* Sets both the counter's own enable and its global one. */
void counter_start(unsigned counter, uint64_t select);
/* Clears both, and the rest of the select. */
void counter_stop(unsigned counter);

/* These do nothing, and give 0, on a PMU without global registers. */
void global_enable(counter_set counters);
counter_set global_enabled(void);
uint64_t global_status(void);
void global_clear(uint64_t bits);

#endif
