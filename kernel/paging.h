/*
 * The address space: an identity map, user-accessible, with accessed and dirty bits preset. The
 * image, the stacks and all that memory_allocate() gives are in 4 KiB pages. Page 0 is absent.
 */
#ifndef KERNEL_PAGING_H
#define KERNEL_PAGING_H

#include "kernel/bits.h"

#define PAGE_SIZE       (4 * KIB)
#define LARGE_PAGE_SIZE (2 * MIB)

/* 0 for an address that is not mapped. */
uint64_t page_size_at(const void *address);

/* LARGE_PAGE_SIZE bytes of RAM, for reading only, that one 2 MiB page maps. */
void *large_page_sample(void);

#endif
