/* Defects that shipped on AMD parts, or in hypervisors and firmware for them. */
#include "sim/model/amd/ibs.h"

/* What KVM took for reserved in a select: Intel's bits at first, and then these. */
#define INTEL_RESERVED_BITS UINT64_C(0xffffffff00200000)
#define KVM_RESERVED_BITS   UINT64_C(0xfffffff000280000)

static void change_selects(struct pmusim_cpu *cpu, uint64_t refused, uint64_t dropped)
{
    for (unsigned n = 0; n < amd_part(cpu)->core_counters; n++) {
        amd_of(cpu)->selects[n]->spec.refused |= refused;
        amd_of(cpu)->selects[n]->stuck0 |= dropped;
    }
}

static void refuse_intel_reserved_bits(struct pmusim_cpu *cpu)
{
    change_selects(cpu, INTEL_RESERVED_BITS, 0);
}

static void refuse_kvm_reserved_bits(struct pmusim_cpu *cpu)
{
    change_selects(cpu, KVM_RESERVED_BITS, 0);
}

static void drop_host_and_guest_bits(struct pmusim_cpu *cpu)
{
    change_selects(cpu, 0, AMD_SELECT_HOST_ONLY | AMD_SELECT_GUEST_ONLY);
}

static void drop_bit_43(struct pmusim_cpu *cpu)
{
    change_selects(cpu, 0, AMD_SELECT_PREC_RET);
}

static void mask_lvtpc_on_delivery(struct pmusim_cpu *cpu)
{
    cpu->lvts[SIM_LVTPC].masks_itself = true;
}

static void make_legacy_counters_read_only(struct pmusim_cpu *cpu)
{
    for (unsigned n = 0; n < AMD_LEGACY_COUNTERS; n++) {
        sim_find_port(cpu, AMD_MSR_LEGACY_SELECT + n)->refuses_writes = true;
        sim_find_port(cpu, AMD_MSR_LEGACY_COUNTER + n)->refuses_writes = true;
    }
}

static void keep_old_counts(struct pmusim_cpu *cpu)
{
    for (unsigned n = 0; n < amd_part(cpu)->core_counters; n++)
        sim_preset(cpu->counters[n].count, sim_random(&cpu->noise) & cpu->counters[n].maximum);
}

static bool on_any(const struct pmusim_cpu *cpu)
{
    (void)cpu;
    return true;
}

static bool on_guests(const struct pmusim_cpu *cpu)
{
    return cpu->id.hypervisor;
}

static bool on_k10(const struct pmusim_cpu *cpu)
{
    return cpu->id.family == AMD_K10;
}

static bool before_bobcat(const struct pmusim_cpu *cpu)
{
    return cpu->id.family < AMD_BOBCAT;
}

static bool on_k10_and_bulldozer(const struct pmusim_cpu *cpu)
{
    return on_k10(cpu) || cpu->id.family == AMD_BULLDOZER;
}

static bool on_early_bulldozer(const struct pmusim_cpu *cpu)
{
    return cpu->id.family == AMD_BULLDOZER && cpu->id.model <= 0x1f;
}

static bool on_families_16h_to_18h(const struct pmusim_cpu *cpu)
{
    return sim_within(cpu->id.family, AMD_JAGUAR, AMD_HYGON);
}

static bool on_zen(const struct pmusim_cpu *cpu)
{
    return amd_part(cpu)->zen;
}

static bool on_zen_1(const struct pmusim_cpu *cpu)
{
    return amd_part(cpu)->zen == 1;
}

static bool on_early_zen_1(const struct pmusim_cpu *cpu)
{
    return on_zen_1(cpu) && cpu->id.model <= 0x2f;
}

static bool on_milan(const struct pmusim_cpu *cpu)
{
    return amd_part(cpu)->is_milan_class;
}

/* AMD says that every revision before Milan shares its erratum; PREC_RET implies the same. */
static bool where_retirement_overcounts(const struct pmusim_cpu *cpu)
{
    return sim_within(amd_part(cpu)->zen, 1, 2) || on_milan(cpu) ||
           amd_part(cpu)->has_precise_retire;
}

static bool on_zen_4(const struct pmusim_cpu *cpu)
{
    return amd_part(cpu)->zen == 4;
}

static bool with_lbr(const struct pmusim_cpu *cpu)
{
    return amd_part(cpu)->lbr_depth;
}

static const struct sim_defect modelled[] = {
    {"kvm-amd-lvtpc-masked", "genoa", .description = "Delivering an overflow masks LVTPC",
     .apply = mask_lvtpc_on_delivery},
    {"kvm-amd-leaf-a-leak", "genoa", .description = "Leaf 0xA lists an Intel PMU that is not there",
     .faults = "cpuid:0xa:eax:0x07300602"},
    {"kvm-amd-evtsel-high-gp", "genoa", .description = "Bits 35:32 of a select raise #GP",
     .apply = refuse_intel_reserved_bits},
    {"kvm-amd-evtsel-reserved-gp", "genoa",
     .description = "HostOnly, GuestOnly and reserved bits of a select raise #GP",
     .apply = refuse_kvm_reserved_bits},
    {"kvm-amd-hostonly-guestonly-ignored", "genoa",
     .description = "HostOnly and GuestOnly are dropped", .apply = drop_host_and_guest_bits},
    {"kvm-amd-erratum-1292-bit43", "milan",
     .description = "Bit 43 of a select, the workaround for erratum 1292, is dropped",
     .apply = drop_bit_43},
    {"kvm-amd-zen-event-remap", "genoa",
     .description = "Event 0xD1 counts stalls, as before Zen, and not conditional branches",
     .flaw = AMD_FLAW_PRE_ZEN_EVENTS},
    {"kvm-amd-stale-period", "genoa",
     .description = "Reloading a running counter does not move its overflow point",
     .flaw = SIM_FLAW_STALE_PERIOD},
    {"kvm-amd-rdpmc-high-bits", "genoa", .description = "RDPMC ignores ECX[31:30]",
     .flaw = AMD_FLAW_RDPMC_IGNORES_TOP_BITS},
    {"qemu-amd-pmu-survives-reset", "genoa",
     .description = "Counter 0 is still running, with its interrupt on, after a reset",
     .faults = "reset:0xc0010000:0x530076; reset:0xc0010004:0xfff81234abcd"},
    {"openvmm-amd-write-gp", "genoa", .description = "Writes to the legacy addresses raise #GP",
     .apply = make_legacy_counters_read_only},
    {"fw-amd-counter0-left-on", "bulldozer",
     .description = "Firmware hands over with counter 0 counting cycles",
     .faults = "reset:0xc0010000:0x430076; reset:0xc0010004:0x8e3c1a4d2", .is_native = on_any},
    {"fw-ibs-lvt-offset-clash", "bulldozer",
     .description = "IbsCtl names extended LVT 0, which serves machine-check thresholds",
     .faults = "reset:0xc001103a:0x100; reset:0x850:0xf9", .is_native = on_k10_and_bulldozer},
    {"fw-ibs-lvt-offset-invalid", "genoa", .description = "IbsCtl names no LVT entry",
     .faults = "reset:0xc001103a:0", .is_native = on_any},
    {"fw-ibs-off-on-zen1", "rome",
     .description = "CPUID lists IBS's capabilities but not IBS, as most Zen 1 boards leave it",
     .flaw = AMD_FLAW_IBS_HIDDEN, .needs = AMD_MSR_IBS_CTL},
    {"amd-status-reserved-bits", "genoa",
     .description = "An overflow sets reserved bits of GlobalStatus",
     .flaw = AMD_FLAW_STATUS_RESERVED_BITS, .needs = AMD_MSR_GLOBAL_STATUS, .is_native = on_zen_4},
    {"amd-1023-pmi-lost", "zen1",
     .description = "With two counters running, an overflow may not interrupt",
     .flaw = AMD_FLAW_PMI_LOST, .is_native = on_zen_1},
    {"amd-retire-overcount", "milan",
     .description = "Retire events read slightly high, except on counter 2 with bit 43",
     .flaw = AMD_FLAW_RETIRE_OVERCOUNT, .is_native = where_retirement_overcounts},
    {"amd-1054-irperf", "zen1", .description = "IRPerf disagrees with event 0xC0",
     .flaw = AMD_FLAW_IRPERF_INACCURATE, .needs = AMD_MSR_IRPERF, .is_native = on_early_zen_1},
    {"amd-speclockmap-overcount", "rome",
     .description = "Work rolled back after a locked instruction stays counted",
     .flaw = AMD_FLAW_SPECULATED_LOCKS_COUNT, .needs = AMD_MSR_LS_CFG, .is_native = on_zen},
    {"amd-late-pmi", "genoa", .description = "The interrupt comes over 10,000 branches late",
     .flaw = AMD_FLAW_PMI_LATE},
    {"amd-vmrun-counted", "kvm-genoa", .description = "Each re-entry of the guest adds a branch",
     .flaw = AMD_FLAW_VMRUN_COUNTED, .is_native = on_guests},
    {"amd-counters-survive-warm-reset", "k10",
     .description = "The counters hold their values from before the reset",
     .apply = keep_old_counts, .is_native = before_bobcat},
    {"amd-420-ibs-stuck-interrupt", "k10",
     .description =
         "Stopping IBS in one write interrupts, and leaves a valid bit that will not clear",
     .flaw = AMD_FLAW_IBS_STUCK_INTERRUPT, .needs = AMD_MSR_IBS_CTL, .is_native = on_k10},
    {"amd-718-ibs-sticky-bits", "bulldozer",
     .description = "Bits 3, 6 and 19 of IbsOpData3 stay set in later samples",
     .flaw = AMD_FLAW_IBS_STICKY_BITS, .needs = AMD_MSR_IBS_OP_CTL,
     .is_native = on_early_bulldozer},
    {"amd-ibs-fetch-count-not-reset", "rome",
     .description = "The fetch count reloads only when the enable bit goes from 0 to 1",
     .flaw = AMD_FLAW_IBS_FETCH_COUNT_KEPT, .needs = AMD_MSR_IBS_FETCH_CTL,
     .is_native = on_families_16h_to_18h},
    {"amd-1197-ibs-zero-address", "milan", .description = "Some valid fetch samples have address 0",
     .flaw = AMD_FLAW_IBS_ZERO_ADDRESS, .needs = AMD_MSR_IBS_FETCH_CTL, .is_native = on_milan},
    {"amd-1238-ibs-icmiss", "milan", .description = "A fetch sample's cache-miss bit is random",
     .flaw = AMD_FLAW_IBS_IC_MISS, .needs = AMD_MSR_IBS_FETCH_CTL, .is_native = on_milan},
    {"amd-1347-ibs-page-size", "milan",
     .description = "A fetch sample's page size means 4K, 16K, 2M or 1G",
     .flaw = AMD_FLAW_IBS_PAGE_SIZE, .needs = AMD_MSR_IBS_FETCH_CTL, .is_native = on_milan},
    {"amd-1293-ibs-op-data", "milan",
     .description = "A prefetch, or a miss with no buffer, has junk in IbsOpData2 and IbsOpData3",
     .flaw = AMD_FLAW_IBS_OP_DATA, .needs = AMD_MSR_IBS_OP_CTL, .is_native = on_milan},
    {"synthetic-set-interrupts", "genoa", .description = "A write to GlobalStatusSet interrupts",
     .flaw = AMD_FLAW_SET_INTERRUPTS, .needs = AMD_MSR_GLOBAL_STATUS_SET},
    {"synthetic-ibs-lvt-masks-itself", "genoa",
     .description = "Delivering a sample's interrupt masks its extended LVT entry",
     .flaw = AMD_FLAW_IBS_LVT_MASKS_ITSELF, .needs = AMD_MSR_IBS_CTL},
    {"synthetic-ibs-overwrites-sample", "genoa", .description = "IBS samples on while Val is set",
     .flaw = AMD_FLAW_IBS_OVERWRITES_SAMPLE, .needs = AMD_MSR_IBS_CTL},
    {"synthetic-shared-units-private", "genoa", "--smp 2",
     .description = "Each CPU has its own fabric, cache and memory-controller counters",
     .flaw = AMD_FLAW_SHARED_UNITS_PRIVATE, .needs = AMD_MSR_FABRIC_BANK},
    {"amd-1452-lbr-bad-entry", "genoa",
     .description = "The branch stack holds false entries, marked by bit 61 of the target",
     .flaw = AMD_FLAW_LBR_BAD_ENTRY, .needs = AMD_MSR_LBR_SELECT, .is_native = with_lbr},
    {0},
};

static const struct sim_unmodelled unmodelled[] = {
    {"qemu-amd-pmu-not-migrated", "it takes a snapshot or a migration"},
    {"qemu-amd-pmu-off-still-on", "a guest sees a healthy PMU, and cannot know that it should not"},
    {"xen-pv-k7-aliases", "it affects paravirtual guests, which do not boot from UEFI"},
    {"xen-amd-idle-write-lost", "the host has to move the virtual CPU"},
    {"xen-amd-counts-while-descheduled", "the host has to run other work on the CPU"},
    {"amd-1067-l3-inaccurate",
     "only the erratum's title is public, and no L3 count is predictable"},
    {"amd-1047-mab-inaccurate",
     "only the erratum's title is public, and the event is not predictable"},
    {"amd-df-count-vs-manual", "CPUID and the registers agree; only the manual differs"},
    {0},
};

const struct sim_defects amd_defects = {modelled, unmodelled};
