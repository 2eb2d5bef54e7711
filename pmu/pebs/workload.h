/* Loops whose addresses and registers are known. workloads.asm has the code. */
#ifndef PMU_PEBS_WORKLOAD_H
#define PMU_PEBS_WORKLOAD_H

#include "pmu/core/workload.h"

/*
 * Three instructions of two bytes each, the last a branch. RDI counts the passes down, RSI is the
 * memory, and the other registers hold MARK(n) for register n. XMM n holds MARK(n) in both halves.
 */
extern const struct workload workload_marked;
extern const char marked_loop[], marked_branch[];
#define MARKED_INSTRUCTION_LENGTH 2
#define MARK(n)                   (UINT64_C(0x0101010101010101) * (0xA0 + (n)))

/* Clears the status bits that the first word of its memory names, once in each pass. */
extern const struct workload workload_status_clear;

/* Flushes its own loop from the caches in each pass, and refetches it after a CPUID. */
extern const struct workload workload_cold_code;

/* One access in each pass, to the first byte of the memory. */
extern const struct workload workload_load_hit, workload_load_miss, workload_store;

#endif
