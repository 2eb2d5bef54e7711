/* The hardware that the kernel drives, as the firmware describes it. */
#ifndef KERNEL_PLATFORM_H
#define KERNEL_PLATFORM_H

#include "kernel/bits.h"

struct platform {
    uint64_t tsc_hz;
};

#endif
