#include "sim/model/noise.h"

#include "sim/model/cpu.h"

/* The ranges come from the sources in docs/model.md. Never narrow one to suit a check. */
const struct sim_noise_range sim_noise_table[SIM_NOISE_ROWS] = {
    [SIM_NOISE_RETIRE_WIDTH] = {"Retire several instructions in a cycle, or none", 0, 8,
                                "instructions"},
    [SIM_NOISE_SKID_ZEN] = {"Deliver an overflow late, even after a stop, and merge two: Zen", 0,
                            10000, "branches"},
    [SIM_NOISE_SKID_AMD] = {"The same on other AMD parts", 0, 250, "branches"},
    [SIM_NOISE_SKID_INTEL] = {"The same on Intel", 0, 125, "branches"},
    [SIM_NOISE_EXTRA_EVENTS] = {"Count a constant extra at each start, stop, interrupt and far "
                                "transfer",
                                0, 6, "events"},
    [SIM_NOISE_SMI_ODDS] = {"Take an SMI", 50, 50, "measurements"},
    [SIM_NOISE_SMI_LENGTH] = {"Count that SMI's handler", 200, 20000, "instructions"},
    [SIM_NOISE_STALL_LENGTH] = {"Stall, as a descheduled virtual CPU does", 1, 200, "ms"},
    [SIM_NOISE_STALLS] = {"Do so several times in a run", 1, 4, "times"},
    [SIM_NOISE_CHOICE_ODDS] = {"Go the other way, for the whole boot, on a point that the sources "
                               "leave open, such as reserved bits",
                               2, 2, "CPUs"},
    [SIM_NOISE_ODD_RECORD_ODDS] = {"Give an IBS sample that is late, aborted, invalid or off the "
                                   "path, or a branch record that is fused or wrong-path",
                                   16, 16, "records, for each kind"},
    [SIM_NOISE_ERRATUM_ODDS] = {"Show an erratum of its own part", 2, 2, "CPUs"},
    [SIM_NOISE_OVERCOUNT_GAP] = {"Under an overcount erratum, count one instruction twice after",
                                 200, 20000, "instructions"},
    [SIM_NOISE_FIRMWARE_ODDS] = {"Be handed over as a `fw-` defect describes", 6, 6, "CPUs"},
};

enum {
    TOP_OF_RANGE_ODDS = 16,
    MOST_BUBBLE_ODDS = 16,
    LONGEST_BUBBLE = 4,
    STALL_ODDS = 200,          /* in measurements, until the CPU has had its share */
    LATEST_DISTURBANCE = 2000, /* instructions into a measurement */
    MICROSECONDS_PER_MS = 1000,
};

unsigned sim_between(struct pmusim_cpu *cpu, unsigned low, unsigned high)
{
    return low + sim_random(&cpu->noise) % ((uint64_t)high - low + 1);
}

bool sim_one_in(struct pmusim_cpu *cpu, unsigned odds)
{
    return sim_between(cpu, 1, odds) == 1;
}

static unsigned of_any_magnitude(struct pmusim_cpu *cpu, unsigned low, unsigned high)
{
    unsigned span = high - low;
    unsigned magnitudes = span ? 64 - __builtin_clzll(span) : 0;
    return low + sim_between(cpu, 0, span >> sim_between(cpu, 0, magnitudes));
}

unsigned sim_draw(struct pmusim_cpu *cpu, enum sim_noise_row row)
{
    const struct sim_noise_range *range = &sim_noise_table[row];
    if (sim_one_in(cpu, TOP_OF_RANGE_ODDS))
        return range->high;
    return of_any_magnitude(cpu, range->low, range->high);
}

bool sim_happens(struct pmusim_cpu *cpu, enum sim_noise_row row)
{
    return cpu->noise.is_on && sim_one_in(cpu, sim_noise_table[row].high);
}

unsigned sim_draw_skid(struct pmusim_cpu *cpu)
{
    return cpu->noise.is_on ? sim_draw(cpu, cpu->noise.skid) : 0;
}

static unsigned evenly(struct pmusim_cpu *cpu, enum sim_noise_row row)
{
    return sim_between(cpu, sim_noise_table[row].low, sim_noise_table[row].high);
}

void sim_init_noise(struct pmusim_cpu *cpu, bool is_on, uint64_t seed)
{
    struct sim_noise *noise = &cpu->noise;
    *noise = (struct sim_noise){.is_on = is_on, .skid = SIM_NOISE_SKID_INTEL};
    noise->random = is_on ? seed : 0;
    noise->random = sim_random(noise) + cpu->index;
    noise->random = sim_random(noise);
    if (!is_on)
        return;

    noise->retire_width = sim_between(cpu, 1, sim_noise_table[SIM_NOISE_RETIRE_WIDTH].high);
    noise->bubble_odds = sim_between(cpu, 1, MOST_BUBBLE_ODDS);
    noise->events_at_start = evenly(cpu, SIM_NOISE_EXTRA_EVENTS);
    noise->events_at_stop = evenly(cpu, SIM_NOISE_EXTRA_EVENTS);
    noise->events_at_transfer = evenly(cpu, SIM_NOISE_EXTRA_EVENTS);
    noise->stalls_left = evenly(cpu, SIM_NOISE_STALLS);
    noise->unmasking_replays = sim_happens(cpu, SIM_NOISE_CHOICE_ODDS);
    noise->smm_is_uncounted = sim_happens(cpu, SIM_NOISE_CHOICE_ODDS);
    for (uint64_t choice = 1; choice; choice <<= 1)
        noise->choices |= sim_if(sim_happens(cpu, SIM_NOISE_CHOICE_ODDS), choice);
}

/* A draw below `bound` from one byte, which spares this hot path a division. */
static unsigned scaled(uint8_t byte, unsigned bound)
{
    return byte * bound / (UINT8_MAX + 1);
}

unsigned sim_noisy_cycles(struct sim_noise *noise, unsigned cost)
{
    if (cost == 1 && noise->left_in_cycle) {
        noise->left_in_cycle--;
        return 0;
    }
    union {
        uint64_t all;
        struct {
            uint8_t is_full, group, has_bubble, bubble;
        };
    } dice = {sim_random(noise)};

    noise->left_in_cycle =
        scaled(dice.is_full, 2) ? noise->retire_width - 1 : scaled(dice.group, noise->retire_width);
    if (scaled(dice.has_bubble, noise->bubble_odds))
        return cost;
    return cost + 1 + scaled(dice.bubble, LONGEST_BUBBLE);
}

void sim_measurement_starts(struct pmusim_cpu *cpu)
{
    struct sim_noise *noise = &cpu->noise;
    if (sim_happens(cpu, SIM_NOISE_SMI_ODDS))
        noise->smi_in = of_any_magnitude(cpu, 1, LATEST_DISTURBANCE);
    if (noise->stalls_left && sim_one_in(cpu, STALL_ODDS))
        noise->stall_in = of_any_magnitude(cpu, 1, LATEST_DISTURBANCE);
}

void sim_stall(struct pmusim_cpu *cpu)
{
    cpu->noise.stalls_left--;
    cpu->machine->host->stall(cpu->host, evenly(cpu, SIM_NOISE_STALL_LENGTH) * MICROSECONDS_PER_MS);
}
