/* What a check is written against: its declaration, and the calls that record its evidence. */
#ifndef RUNNER_CHECK_H
#define RUNNER_CHECK_H

#include "pmu/pmu.h"

enum scope {
    SCOPE_CPU,     /* every CPU at once */
    SCOPE_CORE,    /* one thread of each core at a time, its sibling halted */
    SCOPE_UNIT,    /* one CPU of each instance of the shared unit that .needs names */
    SCOPE_MACHINE, /* the boot CPU, which may direct others */
};

#define CHECK_MAX_NEEDS 4

struct check {
    const char *id;     /* GROUP.name; stable, since users select and excuse checks by it */
    const char *rule;   /* one sentence */
    const char *source; /* where the rule is written */
    const char *after;  /* IDs of the checks that this one builds on, separated by spaces */
    void (*run)(const struct pmu *pmu);
    uint8_t needs[CHECK_MAX_NEEDS]; /* enum feature; the first one absent is the skip's reason */
    uint8_t scope;                  /* enum scope */
};

/* Declares the check whose body is the function `body`:  CHECK(body, .id = "...", ...); */
#define CHECK(body, ...)                                                                           \
    static const struct check body##_declaration                                                   \
        __attribute__((used, aligned(8), section("checks"))) = {.run = (body), __VA_ARGS__}

/* How well a rule is attested decides what breaking it means. */
enum grade {
    MUST,   /* vendor documentation, or relied on by a production driver: fails */
    SHOULD, /* one hypervisor's choice, unverified, or firmware's doing: warns */
};

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/*
 * Each comparison returns whether it held. Its text says what was compared; the evidence also
 * names the CPU and the current counter. A check that compares nothing is an error.
 */
bool expect(enum grade grade, bool holds, const char *text, ...) PRINTF_LIKE(3);
/* Also names the register that it is about. */
bool expect_at(enum grade grade, uint32_t msr, bool holds, const char *text, ...) PRINTF_LIKE(4);
bool expect_count(enum grade grade, uint64_t low, uint64_t high, uint64_t got, const char *text,
                  ...) PRINTF_LIKE(5);
/* Compares the bits of `mask` in a value read from the register at `msr`. */
bool expect_bits(enum grade grade, uint32_t msr, uint64_t mask, uint64_t want, uint64_t got,
                 const char *text, ...) PRINTF_LIKE(6);

/* A symptom within the bound of `erratum`. Checks that build on this one still run. */
void record_known(const struct erratum *erratum, const char *text, ...) PRINTF_LIKE(2);
/* Why this CPU cannot be tested; the body then returns. Comparisons already made stand. */
void record_skip(const char *reason, ...) PRINTF_LIKE(1);
/* pmucheck is at fault, or its user, and not the hardware. */
void record_error(const char *text, ...) PRINTF_LIKE(1);
/* The text of a "# measure" line: key=value words, the last of them unit=. */
void record_measurement(const char *text, ...) PRINTF_LIKE(1);

/* Those of `wanted` that failed none of the checks that this one builds on. */
counter_set usable_counters(counter_set wanted);
/* Names the counter that evidence is about from here on; NO_COUNTER for none. */
void blame_counter(unsigned counter);
/* The lowest usable counter of `wanted` above `previous`, blamed; NO_COUNTER at the end. */
unsigned next_counter(counter_set wanted, unsigned previous);

#define FOR_EACH_COUNTER(counter, wanted)                                                          \
    for (unsigned counter = next_counter((wanted), NO_COUNTER); (counter) != NO_COUNTER;           \
         (counter) = next_counter((wanted), (counter)))

/*
 * For a measurement that an SMI or a stray NMI can spoil. The loop's body runs again while its
 * comparisons do not all hold: MAX_ATTEMPTS times at most, and fewer if nothing fails. Only the
 * last attempt's evidence is kept. Leave the loop only by its end or by `continue`.
 */
#define MAX_ATTEMPTS         8
#define MAX_WARNING_ATTEMPTS 3
bool next_attempt(unsigned attempts_made);
#define FOR_EACH_ATTEMPT(attempt) for (unsigned attempt = 0; next_attempt(attempt); (attempt)++)

/*
 * For SCOPE_MACHINE. CPUs go by the numbers in the report. A step's evidence names the CPU that
 * ran it. PMUs are reset before the check and after it, and not between its steps.
 */
typedef void (*check_step)(const struct pmu *pmu, void *argument);
unsigned machine_cpu_count(void);
/* NULL for a CPU that is unselected or lost, lacks a need, or failed a check in .after. */
const struct pmu *machine_pmu(unsigned cpu);
/* Why a selected CPU never joined the run; NULL if it did, or is not selected. */
const char *machine_start_failure(unsigned cpu);
/* Names the selected CPU that the body's own evidence is about from here on. */
#define NO_CPU UINT32_MAX
void blame_cpu(unsigned cpu);
/* Whether the step ran to its end. */
bool on_cpu(unsigned cpu, check_step step, void *argument);
/* On every CPU that machine_pmu() gives, at once. */
void on_every_cpu(check_step step, void *argument);

/* The boot options that checks obey. */
uint64_t option_seed(void); /* one higher in each round of repeat= */
unsigned option_raw_events(const uint64_t **codes);
/* What was wrong with the options, for index 0, 1, ...; then NULL. */
const char *option_problem(unsigned index);

#endif
