/* Keeping the firmware's interrupt sources quiet while the kernel has the machine. */
#ifndef KERNEL_SILENCE_H
#define KERNEL_SILENCE_H

/* Maps their registers, while the firmware is still in charge. */
void silence_prepare(void);

/* Both on the boot CPU, on the kernel's tables. The second undoes the first. */
void silence_begin(void);
void silence_end(void);

#endif
