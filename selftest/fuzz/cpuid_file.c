#include <stdlib.h>

#include "sim/model/cpuid_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sim_cpuid_file file = {0};
    struct pmusim_error error = {""};
    bool parsed = sim_parse_cpuid(&file, "input", (const char *)data, size, &error);

    if (parsed ? !file.block_count : file.block_count || !error.text[0])
        abort();
    for (size_t i = 0; i < file.block_count; i++)
        sim_find_leaf(&file.blocks[i], 0, 0);
    sim_free_cpuid(&file);
    return 0;
}
