/* The rules that Intel's registers share, and the registers that describe or surround the PMU. */
#include "sim/model/intel/intel.h"

#define CAPABILITY_BITS  BITS(17, 0)
#define MISC_READ_ONLY   (INTEL_MISC_PERFMON | INTEL_MISC_NO_BTS | INTEL_MISC_NO_PEBS)
#define SMI_COUNT_BITS   BITS(31, 0)
#define MICROCODE_BITS   BITS(63, 32)
#define FORCE_ABORT_MORE BITS(2, 1)

/* Single-stepping, bus locks, the trace store, uncore interrupts and RTM: kept, to no effect. */
#define DEBUG_OTHER_BITS (INTEL_DEBUG_LBR | BITS(2, 1) | BITS(10, 6) | BIT(13) | BIT(15))

/* Later than any that Linux demands for PEBS on Sandy Bridge. */
#define MICROCODE_REVISION 0x800

struct sim_register *intel_add_writable(struct pmusim_cpu *cpu, struct sim_register_spec spec)
{
    uint64_t reserved = ~(spec.defined | spec.also_held);
    spec.writable = true;
    if (!sim_chooses(cpu, INTEL_RESERVED_BITS_ACCEPTED))
        spec.refused |= reserved;
    else if (sim_chooses(cpu, INTEL_ACCEPTED_BITS_STICK))
        spec.also_held |= reserved;
    return sim_add_register(cpu, spec);
}

struct sim_register *intel_add_control(struct pmusim_cpu *cpu, struct sim_register_spec spec)
{
    spec.read_write = spec.defined;
    return intel_add_writable(cpu, spec);
}

static enum pmusim_result refuse_write(struct pmusim_cpu *cpu, struct sim_register *reg,
                                       uint32_t address, uint64_t value)
{
    (void)cpu;
    (void)reg;
    (void)address;
    (void)value;
    return PMUSIM_GP;
}

struct sim_register *intel_add_read_only(struct pmusim_cpu *cpu, struct sim_register_spec spec)
{
    spec.write = refuse_write;
    return sim_add_register(cpu, spec);
}

bool intel_is_sign_extended(uint64_t value, uint64_t bits)
{
    return (value & bits) == 0 || (value & bits) == bits;
}

static enum pmusim_result write_misc_enable(struct pmusim_cpu *cpu, struct sim_register *reg,
                                            uint32_t address, uint64_t value)
{
    (void)cpu;
    (void)address;
    sim_write_bits(reg, (value & ~MISC_READ_ONLY) | (sim_reads(reg) & MISC_READ_ONLY));
    return PMUSIM_OK;
}

static void add_debug_control(struct pmusim_cpu *cpu)
{
    struct intel *intel = intel_of(cpu);
    bool has_legacy_lbr = intel->regs.lbr_top;
    bool freezes = intel->part.has_pdcm && intel->part.version >= INTEL_V2_GLOBAL;
    uint64_t fields = sim_if(has_legacy_lbr, INTEL_DEBUG_LBR) |
                      sim_if(freezes, INTEL_DEBUG_FREEZE_LBR | INTEL_DEBUG_FREEZE_COUNTERS) |
                      sim_if(intel_can(cpu, INTEL_CAP_SMM_FREEZE), INTEL_DEBUG_FREEZE_IN_SMM);
    struct sim_register_spec spec = {
        .name = "IA32_DEBUGCTL",
        .address = INTEL_MSR_DEBUGCTL,
        .defined = fields,
        .effective = fields & ~sim_if(!intel->lbr_count, INTEL_DEBUG_FREEZE_LBR),
        .beside = !fields,
        .also_held = DEBUG_OTHER_BITS & ~fields,
    };
    intel->regs.debug_control = intel_add_control(cpu, spec);
    if (has_legacy_lbr && sim_chooses(cpu, INTEL_LBR_LEFT_ON))
        sim_preset(intel->regs.debug_control, INTEL_DEBUG_LBR);
}

static void add_identity(struct pmusim_cpu *cpu)
{
    struct intel *intel = intel_of(cpu);
    struct sim_register_spec microcode = {.name = "IA32_BIOS_SIGN_ID",
                                          .address = INTEL_MSR_BIOS_SIGN_ID,
                                          .beside = true,
                                          .reset = sim_place(MICROCODE_REVISION, MICROCODE_BITS)};
    struct sim_register_spec misc_enable = {.name = "IA32_MISC_ENABLE",
                                            .address = INTEL_MSR_MISC_ENABLE,
                                            .defined = MISC_READ_ONLY | INTEL_MISC_LIMIT_CPUID,
                                            .beside = true,
                                            .reset = intel->part.misc_enable,
                                            .also_held = UINT64_MAX,
                                            .write = write_misc_enable};
    struct sim_register_spec capabilities = {.name = "IA32_PERF_CAPABILITIES",
                                             .address = INTEL_MSR_PERF_CAPABILITIES,
                                             .defined = CAPABILITY_BITS,
                                             .reset = intel->part.capabilities};
    sim_add_register(cpu, microcode);
    intel->regs.misc_enable = sim_add_register(cpu, misc_enable);
    if (intel->part.has_pdcm)
        intel_add_read_only(cpu, capabilities);
}

void intel_build_beside(struct pmusim_cpu *cpu)
{
    struct intel *intel = intel_of(cpu);
    add_identity(cpu);
    add_debug_control(cpu);

    struct sim_register_spec smi_count = {.name = "MSR_SMI_COUNT",
                                          .address = INTEL_MSR_SMI_COUNT,
                                          .defined = SMI_COUNT_BITS,
                                          .beside = true};
    if (intel->part.is_intel && intel->part.version && !intel_is(cpu, CORE(CORE2) | CORE(BONNELL)))
        intel->regs.smi_count = intel_add_read_only(cpu, smi_count);

    struct sim_register_spec force_abort = {.name = "MSR_TSX_FORCE_ABORT",
                                            .address = INTEL_MSR_TSX_FORCE_ABORT,
                                            .defined = INTEL_RTM_FORCE_ABORT,
                                            .beside = true,
                                            .also_held = FORCE_ABORT_MORE};
    if (intel->part.has_force_abort)
        intel->regs.force_abort = intel_add_control(cpu, force_abort);
}
