/*
 * Stands in front of QEMU's xAPIC. It shows the model every access, and adds the x2APIC mode that
 * QEMU 7.2 lacks, with hardware's faults (SDM volume 3, "x2APIC Register Address Space" and
 * "x2APIC State Transitions"). Registers go by their x2APIC numbers.
 */
#include "sim/qemu/glue.h"

#include "hw/i386/apic.h"
#include "hw/i386/apic_internal.h"
#include "qemu/main-loop.h"

enum {
    X2APIC_FIRST = 0x800,
    X2APIC_ID = 0x802,
    X2APIC_VERSION = 0x803,
    X2APIC_TPR = 0x808,
    X2APIC_PPR = 0x80a,
    X2APIC_EOI = 0x80b,
    X2APIC_LDR = 0x80d,
    X2APIC_SVR = 0x80f,
    X2APIC_ISR = 0x810,
    X2APIC_IRR_LAST = 0x827,
    X2APIC_ESR = 0x828,
    X2APIC_ICR = 0x830,
    XAPIC_ICR_HIGH = 0x831,
    X2APIC_LVT_TIMER = 0x832,
    X2APIC_LVT_THERMAL = 0x833,
    X2APIC_LVT_PERFORMANCE = 0x834,
    X2APIC_LVT_LINT0 = 0x835,
    X2APIC_LVT_LINT1 = 0x836,
    X2APIC_LVT_ERROR = 0x837,
    X2APIC_INITIAL_COUNT = 0x838,
    X2APIC_CURRENT_COUNT = 0x839,
    X2APIC_DIVIDE = 0x83e,
    X2APIC_SELF_IPI = 0x83f,
    X2APIC_LAST = 0x8ff,
};

enum {
    XAPIC_STRIDE = 16,
    XAPIC_REGISTER_BYTES = 4,
    XAPIC_DESTINATION_SHIFT = 24,
    XAPIC_BROADCAST = 0xff,
    CLUSTER_CPUS = 16,
    PHYSICAL_DESTINATION = 0,
};

#define X2APIC_BROADCAST   UINT32_MAX
#define APIC_BASE_MODE     (MSR_IA32_APICBASE_ENABLE | MSR_IA32_APICBASE_EXTD)
#define APIC_BASE_RESERVED 0x2ffU

static const struct x2apic_register {
    uint32_t first, last;
    bool readable, writable;
    uint64_t defined; /* writing any other bit faults */
} x2apic_registers[] = {
    {X2APIC_ID, X2APIC_VERSION, true, false, 0},
    {X2APIC_TPR, X2APIC_TPR, true, true, 0xff},
    {X2APIC_PPR, X2APIC_PPR, true, false, 0},
    {X2APIC_EOI, X2APIC_EOI, false, true, 0},
    {X2APIC_LDR, X2APIC_LDR, true, false, 0},
    {X2APIC_SVR, X2APIC_SVR, true, true, 0x13ff},
    {X2APIC_ISR, X2APIC_IRR_LAST, true, false, 0},
    {X2APIC_ESR, X2APIC_ESR, true, true, 0},
    {X2APIC_ICR, X2APIC_ICR, true, true, 0xffffffff000ccfff},
    {X2APIC_LVT_TIMER, X2APIC_LVT_TIMER, true, true, 0x710ff},
    {X2APIC_LVT_THERMAL, X2APIC_LVT_PERFORMANCE, true, true, 0x117ff},
    {X2APIC_LVT_LINT0, X2APIC_LVT_LINT1, true, true, 0x1f7ff},
    {X2APIC_LVT_ERROR, X2APIC_LVT_ERROR, true, true, 0x110ff},
    {X2APIC_INITIAL_COUNT, X2APIC_INITIAL_COUNT, true, true, UINT32_MAX},
    {X2APIC_CURRENT_COUNT, X2APIC_CURRENT_COUNT, true, false, 0},
    {X2APIC_DIVIDE, X2APIC_DIVIDE, true, true, 0xb},
    {X2APIC_SELF_IPI, X2APIC_SELF_IPI, false, true, 0xff},
};

static const MemoryRegionOps *qemu_ops;

static APICCommonState *apic_of(const struct sim_cpu *cpu)
{
    return APIC_COMMON(env_archcpu(cpu->env)->apic_state);
}

static bool in_x2apic_mode(const struct sim_cpu *cpu)
{
    return apic_of(cpu)->apicbase & MSR_IA32_APICBASE_EXTD;
}

/* These two act on the calling CPU's APIC, under the I/O thread lock. */
static uint32_t qemu_apic_read(uint32_t number)
{
    return qemu_ops->read(NULL, (number - X2APIC_FIRST) * XAPIC_STRIDE, XAPIC_REGISTER_BYTES);
}

static void qemu_apic_write(uint32_t number, uint32_t value)
{
    qemu_ops->write(NULL, (number - X2APIC_FIRST) * XAPIC_STRIDE, value, XAPIC_REGISTER_BYTES);
}

static enum pmusim_result model_read(struct sim_cpu *cpu, uint32_t number, uint64_t *value)
{
    *value = number == X2APIC_VERSION ? qemu_apic_read(number) : 0; /* a constant: no lock */
    return pmusim_apic_read(cpu->model, number, in_x2apic_mode(cpu), value);
}

void sim_apic_raise(struct sim_cpu *cpu, unsigned vector)
{
    apic_deliver_irq(apic_of(cpu)->id, PHYSICAL_DESTINATION, APIC_DM_FIXED, vector,
                     APIC_TRIGGER_EDGE);
}

/* ---- x2APIC mode ---- */

static const struct x2apic_register *find_x2apic_register(uint32_t number)
{
    for (size_t i = 0; i < ARRAY_SIZE(x2apic_registers); i++)
        if (number >= x2apic_registers[i].first && number <= x2apic_registers[i].last)
            return &x2apic_registers[i];
    return NULL;
}

static uint32_t logical_id(uint32_t id)
{
    return (id / CLUSTER_CPUS) << CLUSTER_CPUS | 1U << (id % CLUSTER_CPUS);
}

static void send_physical_ipi(uint32_t command, uint32_t id)
{
    qemu_apic_write(XAPIC_ICR_HIGH, id << XAPIC_DESTINATION_SHIFT);
    qemu_apic_write(X2APIC_ICR, command & ~APIC_ICR_DEST_MOD);
}

static void send_ipi(struct sim_cpu *sender, uint32_t command, uint32_t destination)
{
    if (destination == X2APIC_BROADCAST || command & APIC_ICR_DEST_SHORT) {
        send_physical_ipi(command, XAPIC_BROADCAST);
    } else if (command & APIC_ICR_DEST_MOD) {
        for (unsigned i = 0; i < sim_cpu_count; i++) {
            uint32_t id = apic_of(&sim_cpus[i])->id;

            if (destination >> CLUSTER_CPUS == id / CLUSTER_CPUS &&
                (uint16_t)(destination & logical_id(id)))
                send_physical_ipi(command, id);
        }
    } else if (destination < XAPIC_BROADCAST) {
        send_physical_ipi(command, destination);
    }
    apic_of(sender)->icr[0] = command;
    sender->x2apic_destination = destination;
}

static uint64_t x2apic_read(const struct sim_cpu *cpu, uint32_t number)
{
    switch (number) {
    case X2APIC_ID:
        return apic_of(cpu)->id;
    case X2APIC_LDR:
        return logical_id(apic_of(cpu)->id);
    case X2APIC_ICR:
        return deposit64(qemu_apic_read(number), 32, 32, cpu->x2apic_destination);
    default:
        return qemu_apic_read(number);
    }
}

static void x2apic_write(struct sim_cpu *cpu, uint32_t number, uint64_t value)
{
    if (number == X2APIC_ICR)
        send_ipi(cpu, value, value >> 32);
    else if (number == X2APIC_SELF_IPI)
        sim_apic_raise(cpu, value);
    else
        qemu_apic_write(number, value);
}

static bool may_enter_mode(struct sim_cpu *cpu, uint32_t mode)
{
    uint32_t old_mode = apic_of(cpu)->apicbase & APIC_BASE_MODE;
    uint32_t features[PMUSIM_CPUID_REGISTERS];

    switch (mode) {
    case APIC_BASE_MODE:
        sim_cpuid(cpu, 1, 0, features);
        return old_mode && features[PMUSIM_ECX] & CPUID_EXT_X2APIC;
    case MSR_IA32_APICBASE_ENABLE:
        return old_mode != APIC_BASE_MODE;
    default:
        return mode == 0;
    }
}

static enum pmusim_result write_apic_base(struct sim_cpu *cpu, uint64_t value)
{
    APICCommonState *apic = apic_of(cpu);
    uint32_t mode = value & APIC_BASE_MODE;

    if (value & APIC_BASE_RESERVED || !may_enter_mode(cpu, mode))
        return PMUSIM_GP;
    qemu_mutex_lock_iothread();
    cpu_set_apic_base(DEVICE(apic), value);
    /* QEMU drops the x2APIC bit, and never enables an APIC again. */
    apic->apicbase |= mode;
    if (mode)
        cpu->env->features[FEAT_1_EDX] |= CPUID_APIC;
    qemu_mutex_unlock_iothread();
    return PMUSIM_OK;
}

enum pmusim_result sim_apic_rdmsr(struct sim_cpu *cpu, uint32_t msr, uint64_t *value)
{
    if (msr < X2APIC_FIRST || msr > X2APIC_LAST)
        return PMUSIM_NOT_MINE;
    if (!in_x2apic_mode(cpu))
        return PMUSIM_GP;
    enum pmusim_result result = model_read(cpu, msr, value);
    if (result != PMUSIM_NOT_MINE)
        return result;

    const struct x2apic_register *rules = find_x2apic_register(msr);
    if (!rules || !rules->readable)
        return PMUSIM_GP;
    qemu_mutex_lock_iothread();
    *value = x2apic_read(cpu, msr);
    qemu_mutex_unlock_iothread();
    return PMUSIM_OK;
}

enum pmusim_result sim_apic_wrmsr(struct sim_cpu *cpu, uint32_t msr, uint64_t value)
{
    if (msr == MSR_IA32_APICBASE)
        return write_apic_base(cpu, value);
    if (msr < X2APIC_FIRST || msr > X2APIC_LAST)
        return PMUSIM_NOT_MINE;
    if (!in_x2apic_mode(cpu))
        return PMUSIM_GP;
    enum pmusim_result result = pmusim_apic_write(cpu->model, msr, true, value);
    if (result != PMUSIM_NOT_MINE)
        return result;

    const struct x2apic_register *rules = find_x2apic_register(msr);
    if (!rules || !rules->writable || value & ~rules->defined)
        return PMUSIM_GP;
    qemu_mutex_lock_iothread();
    x2apic_write(cpu, msr, value);
    qemu_mutex_unlock_iothread();
    return PMUSIM_OK;
}

/* ---- The memory-mapped window, which is dead in x2APIC mode ---- */

/* NULL for what is not an access to a register: QEMU takes MSIs through the same window. */
static struct sim_cpu *accessing_cpu(hwaddr offset, unsigned size)
{
    hwaddr number = X2APIC_FIRST + offset / XAPIC_STRIDE;

    if (!current_cpu || size != XAPIC_REGISTER_BYTES || number == X2APIC_FIRST ||
        number > X2APIC_LAST)
        return NULL;
    return sim_cpu_of(current_cpu->env_ptr);
}

static uint64_t window_read(void *opaque, hwaddr offset, unsigned size)
{
    struct sim_cpu *cpu = accessing_cpu(offset, size);
    uint64_t value;

    if (cpu && in_x2apic_mode(cpu))
        return UINT32_MAX;
    if (cpu && sim_finish_access(cpu, model_read(cpu, X2APIC_FIRST + offset / XAPIC_STRIDE, &value),
                                 current_cpu->mem_io_pc))
        return value;
    return qemu_ops->read(opaque, offset, size);
}

static void window_write(void *opaque, hwaddr offset, uint64_t value, unsigned size)
{
    struct sim_cpu *cpu = accessing_cpu(offset, size);
    uint32_t number = X2APIC_FIRST + offset / XAPIC_STRIDE;

    if (cpu && in_x2apic_mode(cpu))
        return;
    if (cpu && sim_finish_access(cpu, pmusim_apic_write(cpu->model, number, false, value),
                                 current_cpu->mem_io_pc))
        return;
    qemu_ops->write(opaque, offset, value, size);
}

/* ---- Set-up ---- */

/* The last step of both an INIT and a machine reset. Either has cleared hflags. */
static void after_apic_reset(APICCommonState *apic)
{
    struct sim_cpu *cpu = sim_cpu_of(&apic->cpu->env);

    if (!cpu)
        return;
    if (cpu->machine_is_resetting) {
        *cpu = (struct sim_cpu){.model = cpu->model, .env = cpu->env};
        pmusim_reset(cpu->model);
        if (sim_starts_in_x2apic)
            apic->apicbase |= MSR_IA32_APICBASE_EXTD;
    } else {
        cpu->running = NULL;
        cpu->departure.pending = false;
        cpu->x2apic_destination = 0;
        pmusim_init(cpu->model);
    }
    sim_serve_requests(cpu);
}

void sim_apic_install(void)
{
    static MemoryRegionOps window_ops;
    APICCommonState *first = apic_of(&sim_cpus[0]); /* its window serves every CPU */

    qemu_ops = first->io_memory.ops;
    window_ops = *qemu_ops;
    window_ops.read = window_read;
    window_ops.write = window_write;
    first->io_memory.ops = &window_ops;
    APIC_COMMON_GET_CLASS(first)->reset = after_apic_reset;
}
