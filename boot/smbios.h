/* The machine's names, from the SMBIOS tables. Pure. */
#ifndef BOOT_SMBIOS_H
#define BOOT_SMBIOS_H

#include "boot/bytes.h"
#include "kernel/machine.h"

/* `entry_point` is of either kind. Fills the strings of *board that are still empty. */
void smbios_read(memory_reader read, uint64_t entry_point, struct board *board);

#endif
