/* Handing one function to a set of CPUs. */
#include "kernel/smp.h"

#include "kernel/apic.h"
#include "kernel/muster.h"
#include "kernel/time.h"
#include "kernel/x86.h"

/* A virtual CPU may wait this long for its turn. */
#define NMI_PATIENCE_US (2 * SECOND_US)

static void (*job)(void *);
static void *job_argument;

void smp_serve(void)
{
    struct local *local = this_local();

    for (;;) {
        muster_report();
        /* Waiting for the IPI itself means that none is left pending for the job to take. */
        do
            irq_wait();
        while (!atomic_exchange(&local->woken, false) || local->duty != DUTY_ASSIGNED);

        struct outcome outcome = unwind_try(job, job_argument);

        if (local->duty == DUTY_ASSIGNED)
            local->cpu.outcome = outcome;
    }
}

static void stop_latecomers(const unsigned *cpus, unsigned count)
{
    for (unsigned index = 0; index < count; index++) {
        struct local *local = &locals[cpus[index]];

        if (local->duty == DUTY_ASSIGNED) {
            local->stop_requested = true;
            apic_send_nmi(local->cpu.apic_id);
        }
    }
    if (muster_wait(NMI_PATIENCE_US))
        return;
    for (unsigned index = 0; index < count; index++) {
        struct cpu *cpu = cpu_at(cpus[index]);

        if (muster_abandon(local_of(cpu))) {
            cpu->state = CPU_LOST;
            cpu->outcome = (struct outcome){.ending = ENDING_LOST};
        }
    }
    muster_wait(NMI_PATIENCE_US);
}

bool smp_run(const unsigned *cpus, unsigned count, void (*function)(void *), void *argument,
             uint64_t patience_us)
{
    bool here_too = false;
    bool all_returned = true;

    job = function;
    job_argument = argument;
    muster_begin();
    for (unsigned index = 0; index < count; index++) {
        struct cpu *cpu = &locals[cpus[index]].cpu;

        cpu->outcome.ending = ENDING_LOST;
        if (cpu->index == 0) {
            here_too = true;
        } else if (cpu->state == CPU_ONLINE) {
            muster_assign(local_of(cpu));
            apic_send_fixed(cpu->apic_id, VECTOR_WAKE);
        }
    }
    if (here_too)
        this_cpu()->outcome = unwind_try(function, argument);
    if (!muster_wait(patience_us))
        stop_latecomers(cpus, count);

    for (unsigned index = 0; index < count; index++)
        all_returned &= locals[cpus[index]].cpu.outcome.ending == ENDING_RETURNED;
    return all_returned;
}
