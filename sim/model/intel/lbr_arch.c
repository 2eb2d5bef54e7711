/* The architectural branch records: a stack whose entry 0 is the newest (Linux, lbr.c). */
#include "sim/model/intel/lbr.h"

#define EAX_DEPTHS        BITS(7, 0)
#define EBX_RING_FILTER   BIT(0)
#define EBX_BRANCH_FILTER BIT(1)
#define EBX_CALL_STACK    BIT(2)
#define ECX_MISPREDICTED  BIT(0)
#define ECX_TIMED         BIT(1)
#define ECX_BRANCH_TYPE   BIT(2)
#define ECX_COUNTERS      BITS(19, 16)

#define CTL_ENABLE     BIT(0)
#define CTL_KERNEL     BIT(1)
#define CTL_USER       BIT(2)
#define CTL_CALL_STACK BIT(3)
#define CTL_FIRST_KIND 16
#define CTL_KINDS      BITS(22, 16)

#define INFO_COUNTS       BITS(39, 32)
#define INFO_TYPE         BITS(59, 56)
#define INFO_CYCLES_VALID BIT(60)

/* Stands for the end of a branch that lies in a ring which is not recorded. */
#define HIDDEN_ADDRESS UINT64_MAX

enum {
    DEPTH_STEP = 8,
    LOGGED_COUNT_BITS = 2,
    MOST_LOGGED = 3
};

static struct sim_leaf features(const struct pmusim_cpu *cpu)
{
    return sim_leaf(cpu, SIM_LEAF_ARCH_LBR, 0);
}

static unsigned depth_of(const struct pmusim_cpu *cpu)
{
    const struct intel *intel = intel_of(cpu);
    return sim_min(intel_acts(intel->regs.lbr_depth), intel->lbr_count);
}

static void store_entry(const struct intel_lbr_entry *entry, uint64_t from, uint64_t to,
                        uint64_t info)
{
    sim_store(entry->from, from);
    sim_store(entry->to, to);
    sim_store(entry->info, info);
}

static void copy_entry(const struct intel_lbr_entry *entry, const struct intel_lbr_entry *source)
{
    store_entry(entry, sim_reads(source->from), sim_reads(source->to), sim_reads(source->info));
}

static enum pmusim_result read_entry(struct pmusim_cpu *cpu, struct sim_register *reg,
                                     uint64_t *value)
{
    (void)value;
    bool is_unused = reg->spec.index >= depth_of(cpu);
    return is_unused && sim_chooses(cpu, INTEL_LBR_PAST_DEPTH_FAULTS) ? PMUSIM_GP : PMUSIM_OK;
}

static enum pmusim_result write_entry(struct pmusim_cpu *cpu, struct sim_register *reg,
                                      uint32_t address, uint64_t value)
{
    (void)address;
    if (reg->spec.index < depth_of(cpu))
        sim_write_bits(reg, value);
    return read_entry(cpu, reg, &value);
}

static enum pmusim_result write_depth(struct pmusim_cpu *cpu, struct sim_register *reg,
                                      uint32_t address, uint64_t value)
{
    (void)address;
    struct intel *intel = intel_of(cpu);
    if (value % DEPTH_STEP || !sim_within(value, DEPTH_STEP, intel->lbr_count) ||
        !(features(cpu).eax & BIT(value / DEPTH_STEP - 1)))
        return PMUSIM_GP;
    sim_write_bits(reg, value);
    for (unsigned n = 0; n < intel->lbr_count; n++)
        store_entry(&intel->regs.lbrs[n], 0, 0, 0);
    return PMUSIM_OK;
}

static struct sim_register *add_part(struct pmusim_cpu *cpu, const char *name, uint32_t first,
                                     unsigned n, uint64_t fields)
{
    return intel_add_control(cpu, (struct sim_register_spec){.name = name,
                                                             .index = n,
                                                             .address = first + n,
                                                             .defined = fields,
                                                             .also_held = ~fields,
                                                             .read = read_entry,
                                                             .write = write_entry});
}

static void add_entries(struct pmusim_cpu *cpu)
{
    struct intel *intel = intel_of(cpu);
    uint32_t listed = features(cpu).ecx;
    uint64_t info = sim_if(listed & ECX_MISPREDICTED, LBR_MISPREDICTED) |
                    sim_if(listed & ECX_TIMED, INFO_CYCLES_VALID | LBR_INFO_CYCLES) |
                    sim_if(listed & ECX_BRANCH_TYPE, INFO_TYPE) |
                    sim_if(listed & ECX_COUNTERS, INFO_COUNTS);
    for (unsigned n = 0; n < intel->lbr_count; n++)
        intel->regs.lbrs[n] = (struct intel_lbr_entry){
            add_part(cpu, "IA32_LBR_%u_FROM_IP", INTEL_MSR_ARCH_LBR_FROM, n, LBR_ADDRESS),
            add_part(cpu, "IA32_LBR_%u_TO_IP", INTEL_MSR_ARCH_LBR_TO, n, LBR_ADDRESS),
            add_part(cpu, "IA32_LBR_%u_INFO", INTEL_MSR_ARCH_LBR_INFO, n, info),
        };
}

static void build(struct pmusim_cpu *cpu)
{
    struct intel *intel = intel_of(cpu);
    struct sim_leaf listed = features(cpu);
    uint64_t depth_bits = 0;
    for (unsigned step = 0; BIT(step) & EAX_DEPTHS; step++) {
        if (listed.eax & BIT(step)) {
            intel->lbr_count = (step + 1) * DEPTH_STEP;
            depth_bits |= intel->lbr_count;
        }
    }
    if (!intel->lbr_count)
        return;
    add_entries(cpu);

    uint64_t fields = CTL_ENABLE | sim_if(listed.ebx & EBX_RING_FILTER, CTL_KERNEL | CTL_USER) |
                      sim_if(listed.ebx & EBX_BRANCH_FILTER, CTL_KINDS) |
                      sim_if(listed.ebx & EBX_CALL_STACK, CTL_CALL_STACK);
    struct sim_register_spec control = {.name = "IA32_LBR_CTL",
                                        .address = INTEL_MSR_ARCH_LBR_CTL,
                                        .defined = fields,
                                        .effective = fields};
    struct sim_register_spec depth = {.name = "IA32_LBR_DEPTH",
                                      .address = INTEL_MSR_ARCH_LBR_DEPTH,
                                      .defined = depth_bits,
                                      .effective = depth_bits,
                                      .reset = intel->lbr_count,
                                      .write = write_depth};
    intel->regs.lbr_control = intel_add_control(cpu, control);
    intel->regs.lbr_depth = intel_add_control(cpu, depth);
}

static void configure(struct pmusim_cpu *cpu)
{
    static const enum pmusim_kind order[LBR_BRANCH_KINDS] = {
        PMUSIM_JCC,           PMUSIM_JMP, PMUSIM_JMP_INDIRECT, PMUSIM_CALL,
        PMUSIM_CALL_INDIRECT, PMUSIM_RET, PMUSIM_FAR};
    struct intel *intel = intel_of(cpu);
    const struct sim_register *reg = intel->regs.lbr_control;
    /* A filter that the part lacks lets everything through. */
    uint64_t control = intel_acts(reg) | ((CTL_KERNEL | CTL_USER | CTL_KINDS) & ~reg->spec.defined);

    intel->now.lbr.is_on = control & CTL_ENABLE && depth_of(cpu);
    intel->now.lbr.is_call_stack = control & CTL_CALL_STACK;
    intel->now.lbr.kinds = intel_branch_kinds(control, CTL_FIRST_KIND, order);
    intel->now.lbr.rings =
        sim_if(control & CTL_KERNEL, LBR_KERNEL) | sim_if(control & CTL_USER, LBR_USER);
}

static uint64_t info_of(const struct pmusim_cpu *cpu, struct intel_branch branch)
{
    static const uint8_t types[PMUSIM_KINDS] = {
        [PMUSIM_JCC] = 0,  [PMUSIM_JMP_INDIRECT] = 1, [PMUSIM_JMP] = 2, [PMUSIM_CALL_INDIRECT] = 3,
        [PMUSIM_CALL] = 4, [PMUSIM_RET] = 5,          [PMUSIM_FAR] = 8};
    const struct intel_state *now = &intel_of(cpu)->now;
    uint64_t counts = 0;
    for (unsigned n = 0; n < INTEL_LOGGED_COUNTERS; n++)
        counts |= sim_min(now->lbr.logged[n], MOST_LOGGED) << n * LOGGED_COUNT_BITS;
    return sim_if(branch.is_mispredicted, LBR_MISPREDICTED) | INFO_CYCLES_VALID | now->lbr.cycles |
           sim_place(types[branch.kind], INFO_TYPE) | sim_place(counts, INFO_COUNTS);
}

static bool push(struct pmusim_cpu *cpu, struct intel_branch branch)
{
    struct intel *intel = intel_of(cpu);
    const struct intel_lbr_entry *entries = intel->regs.lbrs;
    bool shows_start = intel->now.lbr.rings >> branch.starts_in_user & 1;
    bool shows_end = intel->now.lbr.rings >> branch.ends_in_user & 1;
    if (!shows_start && !shows_end)
        return false;

    for (unsigned n = depth_of(cpu); n > 1; n--)
        copy_entry(&entries[n - 1], &entries[n - 2]);
    store_entry(&entries[0], shows_start ? branch.from : HIDDEN_ADDRESS,
                shows_end ? branch.to : HIDDEN_ADDRESS,
                info_of(cpu, branch) & entries[0].info->spec.defined);
    return true;
}

static void pop(struct pmusim_cpu *cpu)
{
    const struct intel_lbr_entry *entries = intel_of(cpu)->regs.lbrs;
    unsigned depth = depth_of(cpu);
    for (unsigned n = 0; n < depth; n++) {
        if (n + 1 < depth)
            copy_entry(&entries[n], &entries[n + 1]);
        else
            store_entry(&entries[n], 0, 0, 0);
    }
}

static void stop(struct pmusim_cpu *cpu)
{
    struct sim_register *control = intel_of(cpu)->regs.lbr_control;
    if (control)
        sim_update(control, CTL_ENABLE, 0);
}

static const struct intel_lbr_entry *by_age(const struct pmusim_cpu *cpu, unsigned age)
{
    return &intel_of(cpu)->regs.lbrs[age];
}

const struct intel_lbr_kind intel_arch_lbr = {build, configure, push, pop, stop, by_age};
