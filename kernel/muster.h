/* The boot CPU's wait for a set of others: each is assigned a duty, and reports it done. */
#ifndef KERNEL_MUSTER_H
#define KERNEL_MUSTER_H

#include "kernel/local.h"

/* For the boot CPU, in this order. */
void muster_begin(void);
void muster_assign(struct local *local);
/* False once `patience_us` has passed with no report and no progress. May be called again. */
bool muster_wait(uint64_t patience_us);
/* Stops waiting for a CPU. False if it has reported after all. */
bool muster_abandon(struct local *local);

/* For the others. Halts for good if the boot CPU has given up on the caller. */
void muster_report(void);

#endif
