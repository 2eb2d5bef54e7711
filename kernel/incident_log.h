/* Where handlers leave incidents. Only the CPU itself adds to its log. */
#ifndef KERNEL_INCIDENT_LOG_H
#define KERNEL_INCIDENT_LOG_H

#include <stdatomic.h>

#include "kernel/incident.h"

#define INCIDENT_LOG_SIZE 8

struct incident_record {
    enum incident_kind kind;
    uint16_t source; /* the vector, or the bank */
    uint32_t count;
    uint64_t status; /* of the bank; for an NMI, the chipset's reasons */
    uint64_t address, misc;
};

/* A ring. When it is full, later incidents are dropped: the first ones tell the cause. */
struct incident_log {
    struct incident_record records[INCIDENT_LOG_SIZE];
    atomic_uint added, taken;
};

void incident_log_add(const struct incident_record *record);
void incident_log_stray(unsigned vector);

#endif
