/* Memory that is never given back. */
#ifndef KERNEL_MEMORY_H
#define KERNEL_MEMORY_H

#include "kernel/bits.h"

/*
 * Zeroed by the calling CPU, so let each CPU allocate its own. Aligned to a cache line, and to a
 * page if `size` is a page or more. Before kernel_start() it comes from the firmware, and after it
 * from kernel_settings.heap_bytes. Panics when there is none left.
 */
void *memory_allocate(size_t size);

#endif
