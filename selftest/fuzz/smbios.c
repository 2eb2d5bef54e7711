/* The input is all of memory with the entry point first, and then only the structures. */
#include "selftest/platform/host/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    describe_from_entry_point(memory_place(data, size));
    describe_from_structures((struct bytes){data, size});
    return 0;
}
