/* Where the simulator's board differs from QEMU's q35. */
#include "sim/qemu/glue.h"

#include "exec/address-spaces.h"
#include "hw/firmware/smbios.h"
#include "qapi/error.h"
#include "qemu/config-file.h"
#include "qemu/option.h"

/* TCG PC Client Platform TPM Profile: five localities of 4 KiB. */
#define TPM_ADDRESS 0xfed40000
#define TPM_BYTES   0x5000

/* This is how a report comes to say that it is simulated. */
static void name_the_board(void)
{
    static const char *const tables[] = {
        "type=1,manufacturer=pmucheck,product=simulator",
        "type=2,manufacturer=pmucheck,product=simulator",
    };

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        QemuOpts *options = qemu_opts_parse_noisily(qemu_find_opts("smbios"), tables[i], false);

        smbios_entry_add(options, &error_abort);
    }
}

static uint64_t read_empty_bus(void *opaque, hwaddr offset, unsigned size)
{
    return UINT64_MAX;
}

static void write_empty_bus(void *opaque, hwaddr offset, uint64_t value, unsigned size)
{
}

/*
 * An empty bus reads as ones on hardware, and as zeros in QEMU. OVMF takes the zeros for a TPM and
 * waits for it, which is more than half of its boot.
 */
static void show_that_there_is_no_tpm(void)
{
    static const MemoryRegionOps empty_bus = {.read = read_empty_bus, .write = write_empty_bus};
    static MemoryRegion region;

    memory_region_init_io(&region, NULL, &empty_bus, NULL, "no-tpm", TPM_BYTES);
    memory_region_add_subregion(get_system_memory(), TPM_ADDRESS, &region);
}

void sim_board_install(void)
{
    name_the_board();
    show_that_there_is_no_tpm();
}
