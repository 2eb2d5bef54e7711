/* The input is all of memory with the RSDP first, and then the body of each table in turn. */
#include <stdlib.h>
#include <string.h>

#include "selftest/platform/host/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const signatures[] = {"APIC", "FACP", "SPCR", "DBG2", "HPET"};
    uint8_t *table = calloc(1, ACPI_HEADER + size);

    describe_from_rsdp(memory_place(data, size));
    memcpy(table + ACPI_HEADER, data, size);
    for (unsigned index = 0; index < ARRAY_SIZE(signatures); index++) {
        struct bytes whole = acpi_table(table, signatures[index], ACPI_HEADER + size);

        describe_from_tables(&whole, 1);
    }
    free(table);
    return 0;
}
