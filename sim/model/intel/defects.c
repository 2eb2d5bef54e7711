/* Defects that shipped on Intel parts, or in hypervisors and firmware for them. */
#include "sim/model/intel/intel.h"

enum {
    FIRST_GOOD_DIAMONDVILLE_STEPPING = 10,
    FIRST_SANDY_BRIDGE_EP_STEPPING = 6,
    LAST_SANDY_BRIDGE_STEPPING = 7,
};

static void leave_lvtpc_unmasked(struct pmusim_cpu *cpu)
{
    cpu->lvts[SIM_LVTPC].masks_itself = false;
}

static void enable_fixed_counters_too(struct pmusim_cpu *cpu)
{
    sim_preset(intel_of(cpu)->regs.control, intel_part(cpu)->general | intel_part(cpu)->fixed);
}

static void enable_cycle_counters(struct pmusim_cpu *cpu)
{
    sim_preset(intel_of(cpu)->regs.control, intel_part(cpu)->general |
                                                INTEL_FIXED_BIT(INTEL_FIXED_CYCLES) |
                                                INTEL_FIXED_BIT(INTEL_FIXED_REFERENCE));
}

static void disable_counters_of_first_cpu(struct pmusim_cpu *cpu)
{
    if (cpu->index % sim_cpus_sharing(cpu->machine, SIM_PER_PACKAGE) == 0)
        sim_preset(intel_of(cpu)->regs.control, 0);
}

static void count_cpuid_as_branch(struct pmusim_cpu *cpu)
{
    cpu->signals_of_kind[PMUSIM_CPUID] |= SIM_BRANCH;
}

static bool is_model(const struct pmusim_cpu *cpu, enum intel_model model)
{
    return intel_part(cpu)->core != INTEL_UNKNOWN_CORE && cpu->id.model == model;
}

static bool with_fixed_counters(const struct pmusim_cpu *cpu)
{
    return intel_part(cpu)->fixed & INTEL_FIXED_BIT(INTEL_FIXED_REFERENCE);
}

static bool on_merom(const struct pmusim_cpu *cpu)
{
    return is_model(cpu, INTEL_MODEL_MEROM);
}

static bool on_merom_l(const struct pmusim_cpu *cpu)
{
    return is_model(cpu, INTEL_MODEL_MEROM_L);
}

static bool on_nehalem(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORE(NEHALEM));
}

static bool on_nehalem_and_westmere(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORES(NEHALEM, WESTMERE));
}

/* No microcode mends these steppings (Linux, intel_snb_pebs_broken). */
static bool on_early_sandy_bridge(const struct pmusim_cpu *cpu)
{
    unsigned first = is_model(cpu, INTEL_MODEL_SANDY_BRIDGE) ? LAST_SANDY_BRIDGE_STEPPING
                                                             : FIRST_SANDY_BRIDGE_EP_STEPPING;
    return intel_is(cpu, CORE(SANDY_BRIDGE)) &&
           !sim_within(cpu->id.stepping, first, LAST_SANDY_BRIDGE_STEPPING);
}

static bool on_ivy_bridge(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORE(IVY_BRIDGE));
}

static bool on_sandy_bridge_to_haswell(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORES(SANDY_BRIDGE, HASWELL));
}

static bool on_haswell_and_broadwell(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORES(HASWELL, BROADWELL));
}

static bool on_haswell_without_tsx(const struct pmusim_cpu *cpu)
{
    return on_haswell_and_broadwell(cpu) && !intel_part(cpu)->has_tsx;
}

static bool where_rtm_can_take_a_counter(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORE(SKYLAKE)) && intel_part(cpu)->has_force_abort &&
           !intel_part(cpu)->rtm_always_aborts;
}

static bool on_golden_cove(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, CORE(GOLDEN_COVE));
}

static bool on_early_diamondville(const struct pmusim_cpu *cpu)
{
    return is_model(cpu, INTEL_MODEL_DIAMONDVILLE) &&
           cpu->id.stepping < FIRST_GOOD_DIAMONDVILLE_STEPPING;
}

/* The erratum names five server models; nothing says that the other E cores differ. */
static bool on_e_cores(const struct pmusim_cpu *cpu)
{
    return intel_is(cpu, ATOM_CORES(SILVERMONT));
}

static bool before_adaptive_pebs(const struct pmusim_cpu *cpu)
{
    return intel_part(cpu)->has_pebs && !intel_can(cpu, INTEL_CAP_PEBS_BASELINE);
}

static const struct sim_defect modelled[] = {
    {"kvm-intel-lvtpc-not-masked", "skylake",
     .description = "Delivering an overflow leaves LVTPC unmasked", .apply = leave_lvtpc_unmasked},
    {"kvm-intel-stale-period", "skylake",
     .description = "Reloading a running counter does not move its overflow point",
     .flaw = SIM_FLAW_STALE_PERIOD},
    {"kvm-fast-rdpmc-allowed", "skylake",
     .description = "RDPMC with ECX[31] set returns the low half of a counter",
     .flaw = INTEL_FLAW_FAST_RDPMC},
    {"kvm-rdpmc-type-as-flag", "skylake",
     .description = "RDPMC tests ECX[30] alone, so undefined types read a counter",
     .flaw = INTEL_FLAW_RDPMC_TYPE_IS_FLAG},
    {"kvm-unlisted-event-blocked", "nehalem",
     .description = "An architectural event that CPUID marks absent stays at 0",
     .flaw = INTEL_FLAW_UNLISTED_EVENTS_BLOCKED},
    {"kvm-ref-cycles-encoding", "skylake",
     .description = "Event 0 with unit mask 0x30 counts reference cycles",
     .flaw = INTEL_FLAW_REFERENCE_ENCODING},
    {"kvm-intxcp-drops-events", "skylake",
     .description = "Counter 2 with IN_TXCP stands still unless it starts from 0",
     .flaw = INTEL_FLAW_IN_TXCP_STOPS},
    {"kvm-pebs-always-adaptive", "sapphirerapids",
     .description = "Records are adaptive even when the counter's adaptive bit is clear",
     .flaw = INTEL_FLAW_PEBS_ALWAYS_ADAPTIVE, .needs = INTEL_MSR_PEBS_DATA_CFG},
    {"kvm-pebs-cross-mapped-silent", "sapphirerapids",
     .description = "A general counter is switched off while it has PEBS enabled",
     .flaw = INTEL_FLAW_PEBS_CROSS_MAPPED, .needs = INTEL_MSR_PEBS_ENABLE},
    {"kvm-pebs-emulated-no-record", "sapphirerapids",
     .description = "A PEBS counter that wraps on CPUID or an MSR access gives no record",
     .flaw = INTEL_FLAW_PEBS_MISSES_EMULATED, .needs = INTEL_MSR_PEBS_ENABLE},
    {"xen-leaf-a-without-vpmu", "skylake", .description = "Leaf 0xA lists counters that do nothing",
     .flaw = SIM_FLAW_MSRS_READ_ZERO},
    {"xen-global-ctrl-initial", "skylake",
     .description = "Global control starts with the fixed counters' bits set too",
     .apply = enable_fixed_counters_too, .needs = INTEL_MSR_GLOBAL_CTRL},
    {"xen-pmi-overcount", "skylake",
     .description = "Taking an interrupt adds a branch to the ring that was interrupted",
     .flaw = INTEL_FLAW_PMI_ADDS_BRANCHES},
    {"xen-misc-enable-zero", "skylake", .description = "IA32_MISC_ENABLE reads 0",
     .faults = "stuck0:0x1a0:0xffffffffffffffff"},
    {"vmware-counter-stuck-zero", "skylake", .description = "Counters 0 and 1 stand still",
     .flaw = INTEL_FLAW_LOW_COUNTERS_DEAD},
    {"wsl2-pmu-hidden", "skylake", .description = "A hypervisor lists no PMU",
     .flaw = INTEL_FLAW_PMU_HIDDEN},
    {"aws-fixed-cycles-counter", "skylake",
     .description = "Fixed counter 1 stands still while four general counters run",
     .flaw = INTEL_FLAW_FIXED_CYCLES_TAKEN, .needs = INTEL_MSR_FIXED_CTR + INTEL_FIXED_CYCLES},
    {"cloud-cache-events-zero", "sapphirerapids",
     .description = "The listed cache reference and miss events stay at 0",
     .flaw = INTEL_FLAW_CACHE_EVENTS_DEAD},
    {"fw-fixed-counters-left-on", "sandybridge",
     .description = "Firmware hands over with fixed counters 1 and 2 running",
     .faults = "reset:0x38d:0x330; reset:0x30a:0x4d2e91c07; reset:0x30b:0x3f81b66a0",
     .apply = enable_cycle_counters, .is_native = with_fixed_counters},
    {"fw-global-ctrl-zero-on-first-cpu", "sapphirerapids", "--smp 2",
     .description = "Global control is 0 on the first CPU of each package",
     .apply = disable_counters_of_first_cpu, .needs = INTEL_MSR_GLOBAL_CTRL,
     .is_native = on_golden_cove},
    {"fw-condchgd-set-at-boot", "sandybridge",
     .description = "Bit 63 of global status is set until global control is written",
     .faults = "reset:0x38e:0x8000000000000000", .is_native = on_ivy_bridge},
    {"fw-smm-counted", "icelake", .description = "SMIs come often, and their handler is counted",
     .flaw = INTEL_FLAW_FREQUENT_SMIS},
    {"fw-adl-hybrid-enumeration", "alderlake",
     .description = "With E cores off, the hybrid flag stays set and leaf 0xA lists every counter",
     .flaw = INTEL_FLAW_E_CORES_OFF},
    {"intel-ht-counter-corruption", "haswell", "--smp 2 -- -smp threads=2",
     .description = "Events 0xD0 to 0xD3 leak into the sibling thread's counter",
     .flaw = INTEL_FLAW_SIBLING_LEAK, .is_native = on_sandy_bridge_to_haswell},
    {"intel-tfa-pmc3", "skylake",
     .description = "Counter 3 is unusable until TSX_FORCE_ABORT is set",
     .flaw = INTEL_FLAW_FORCE_ABORT_TAKES_COUNTER, .is_native = where_rtm_can_take_a_counter},
    {"intel-bdm11-short-period", "haswell",
     .description = "Event 0x01C0 reports its overflow twice when the period is under 100",
     .flaw = INTEL_FLAW_SHORT_PERIOD_REPEATS, .is_native = on_haswell_and_broadwell},
    {"intel-nhm-enable-miscount", "nehalem",
     .description = "Until three dummy events have run, a counter may count cycles instead",
     .flaw = INTEL_FLAW_NEEDS_PRIMING, .is_native = on_nehalem_and_westmere},
    {"intel-aaj80-branch-miss", "nehalem",
     .description = "The branch-miss event counts more than there are branches",
     .flaw = INTEL_FLAW_BRANCH_MISSES_WRONG, .is_native = on_nehalem},
    {"intel-zero-counter-pmi-loop", "nehalem",
     .description = "A counter left at exactly 0 interrupts again when the handler returns",
     .flaw = INTEL_FLAW_ZERO_COUNT_INTERRUPTS, .is_native = on_nehalem},
    {"intel-atom-overcount", "goldmont",
     .description = "A far transfer counts as two instructions and two branches",
     .flaw = INTEL_FLAW_FAR_TRANSFERS_OVERCOUNT, .is_native = on_e_cores},
    {"intel-cpuid-counted-as-branch", "core2", .description = "CPUID counts as a branch",
     .apply = count_cpuid_as_branch, .is_native = on_merom_l},
    {"intel-ref-cycles-wrong-rate", "core2",
     .description = "Fixed counter 2 runs a quarter faster than the TSC",
     .flaw = INTEL_FLAW_REFERENCE_RATE, .needs = INTEL_MSR_FIXED_CTR + INTEL_FIXED_REFERENCE,
     .is_native = on_merom_l},
    {"intel-aj67-pebs-cpl-leak", "core2", .description = "A PEBS counter ignores its ring filter",
     .flaw = INTEL_FLAW_PEBS_IGNORES_RINGS, .needs = INTEL_MSR_PEBS_ENABLE, .is_native = on_merom},
    {"intel-aj106-lbr-freeze-pebs", "core2",
     .description = "The PEBS interrupt does not freeze the branch records",
     .flaw = INTEL_FLAW_PEBS_LEAVES_LBR_RUNNING, .needs = INTEL_MSR_PEBS_ENABLE,
     .is_native = on_merom},
    {"intel-snb-pebs-microcode", "sandybridge",
     .description = "With microcode 0x25, PEBS is listed and writes no record",
     .flaw = INTEL_FLAW_PEBS_DEAD, .faults = "reset:0x8b:0x2500000000",
     .needs = INTEL_MSR_PEBS_ENABLE, .is_native = on_early_sandy_bridge},
    {"intel-pebs-zero-status", "skylake",
     .description = "The first record after software clears global status names no counter",
     .flaw = INTEL_FLAW_PEBS_ZERO_STATUS, .needs = INTEL_MSR_PEBS_ENABLE,
     .is_native = before_adaptive_pebs},
    {"intel-lbr-from-sign-bits", "haswell",
     .description = "A high address read from LBR_FROM cannot be written back",
     .flaw = INTEL_FLAW_LBR_FROM_SIGN_BITS, .needs = INTEL_MSR_LBR_FROM,
     .is_native = on_haswell_without_tsx},
    {"intel-bonnell-lbr-freeze", "goldmont",
     .description = "An overflow does not freeze the branch records",
     .flaw = INTEL_FLAW_LBR_NEVER_FREEZES, .needs = INTEL_MSR_LBR_TOS,
     .is_native = on_early_diamondville},

    /* These never shipped. */
    {"synthetic-pebs-needs-no-enable", "skylake",
     .description = "One bit of PEBS_ENABLE makes every counter sample",
     .flaw = INTEL_FLAW_PEBS_NEEDS_NO_ENABLE, .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-pebs-no-reload", "skylake",
     .description = "A counter is not reloaded after its record", .flaw = INTEL_FLAW_PEBS_NO_RELOAD,
     .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-pebs-one-counter", "skylake",
     .description = "Only the lowest of the running PEBS counters samples",
     .flaw = INTEL_FLAW_PEBS_ONE_COUNTER, .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-pebs-overrun", "skylake", .description = "Records go on past the end of the buffer",
     .flaw = INTEL_FLAW_PEBS_OVERRUNS, .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-pebs-late-ip", "skylake",
     .description = "The eventing IP is that of the next instruction",
     .flaw = INTEL_FLAW_PEBS_LATE_IP, .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-pebs-stale-registers", "sapphirerapids",
     .description = "R15 and XMM15 read 0 in a record", .flaw = INTEL_FLAW_PEBS_STALE_REGISTERS,
     .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-pebs-tsc-offset", "skylake",
     .description = "A record's TSC is far ahead of what RDTSC reads",
     .flaw = INTEL_FLAW_PEBS_TSC_OFFSET, .needs = INTEL_MSR_PEBS_ENABLE},
    {"synthetic-frontend-accepts-all", "skylake",
     .description = "PEBS_FRONTEND keeps all of 0x7FFFFF, as the SDM's field table suggests",
     .flaw = INTEL_FLAW_FRONTEND_ACCEPTS_ALL, .needs = INTEL_MSR_PEBS_FRONTEND},
    {0},
};

static const struct sim_unmodelled unmodelled[] = {
    {"kvm-hybrid-host", "the host has to move the virtual CPU to the other core type"},
    {"fw-spr-cha-count", "it is in Intel's uncore, which the model does not have"},
    {"intel-bdm55-period-low-bits", "no source says what goes wrong"},
    {"intel-p4-n15-write-lost", "the Pentium 4 has no architectural PMU"},
    {0},
};

const struct sim_defects intel_defects = {modelled, unmodelled};
