/* Halting with a deadline. The APIC timer runs only inside these calls. */
#ifndef KERNEL_ALARM_H
#define KERNEL_ALARM_H

#include "kernel/time.h"

/* Once, on the boot CPU. */
void alarm_calibrate(void);

/*
 * Halts until some interrupt has been handled, at the latest when time_microseconds() reaches
 * `deadline`. False if it already has.
 */
bool alarm_wait(uint64_t deadline);

#endif
