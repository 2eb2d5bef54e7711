/* What happened to a CPU that nobody asked for: stray interrupts and machine checks. */
#ifndef KERNEL_INCIDENT_H
#define KERNEL_INCIDENT_H

#include "kernel/cpu.h"

enum incident_kind {
    INCIDENT_STRAY,             /* an NMI or interrupt that no handler claimed */
    INCIDENT_MACHINE_CHECK,     /* raised during the run; the function under way was unwound */
    INCIDENT_OLD_MACHINE_CHECK, /* found in a bank when the CPU started */
};

#define INCIDENT_TEXT_SIZE 160

struct incident {
    enum incident_kind kind;
    char text[INCIDENT_TEXT_SIZE]; /* with the cause, and the count if it came more than once */
};

/* Whether any CPU has logged one since the last call. Cheap, so ask this first. */
bool incidents_pending(void);

/* Removes the oldest incident of an idle CPU, or of the caller's. False if there is none. */
bool incident_take(struct cpu *cpu, struct incident *incident);

#endif
