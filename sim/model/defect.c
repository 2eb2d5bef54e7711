/* The defects that shipped for both vendors. */
#include "sim/model/defect.h"

#include "sim/model/cpu.h"

#define INTEL_GLOBAL_CTRL 0x38f
#define AMD_GLOBAL_CTL    0xc0000301

static void miss_emulated_instructions(struct pmusim_cpu *cpu)
{
    cpu->signals_of_kind[PMUSIM_CPUID] = SIM_CYCLE;
    cpu->signals_of_kind[PMUSIM_MSR] = SIM_CYCLE;
}

static bool has_global_control(const struct pmusim_cpu *cpu)
{
    return sim_find_port(cpu, INTEL_GLOBAL_CTRL) || sim_find_port(cpu, AMD_GLOBAL_CTL);
}

static const struct sim_defect modelled[] = {
    {"kvm-global-ctrl-reset-zero", "genoa", .description = "Global control is 0 after reset",
     .flaw = SIM_FLAW_GLOBAL_CTRL_RESETS_TO_ZERO, .applies = has_global_control},
    {"kvm-write-not-truncated", "skylake",
     .description = "After a negative preload, the next CPUID or MSR access signals an overflow",
     .flaw = SIM_FLAW_WRITE_NOT_TRUNCATED},
    {"kvm-emulated-insn-uncounted", "genoa",
     .description = "CPUID and MSR accesses do not count as retired instructions",
     .apply = miss_emulated_instructions},
    {"kvm-host-takes-counters", "genoa",
     .description = "The last general counter stands still while all of them run",
     .flaw = SIM_FLAW_HOST_TAKES_COUNTER},
    {"kvm-userspace-apic-no-pmi", "genoa", .description = "Counters wrap, but never interrupt",
     .flaw = SIM_FLAW_NO_PMI},
    {"qemu-tcg-rdpmc-ud", "genoa", .description = "RDPMC raises #UD",
     .flaw = SIM_FLAW_RDPMC_UNDEFINED},
    {"qemu-tcg-msrs-read-zero", "genoa", .description = "Every PMU MSR reads 0 and drops writes",
     .flaw = SIM_FLAW_MSRS_READ_ZERO},
    {0},
};

static const struct sim_unmodelled none[] = {{0}};

const struct sim_defects sim_common_defects = {modelled, none};

const struct sim_defects *sim_defect_table(unsigned index)
{
    if (index == 0)
        return &sim_common_defects;
    const struct sim_vendor *vendor = sim_vendors[index - 1];
    return vendor ? vendor->defects : NULL;
}
