/* The allocator, held against exhaustive search. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "pmu/core/allocator.h"

#define MOST_EVENTS 7
#define CASES       20000

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool any_assignment(const counter_set *allowed, unsigned count, counter_set taken)
{
    if (!count)
        return true;
    FOR_EACH_BIT (counter, *allowed & ~taken)
        if (any_assignment(allowed + 1, count - 1, taken | BIT(counter)))
            return true;
    return false;
}

static bool first_fit(const counter_set *allowed, unsigned count)
{
    counter_set taken = 0;

    for (unsigned i = 0; i < count; i++) {
        counter_set vacant = allowed[i] & ~taken;

        if (!vacant)
            return false;
        taken |= vacant & -vacant;
    }
    return true;
}

static void assert_valid(const counter_set *allowed, unsigned count, const unsigned *counters)
{
    counter_set taken = 0;

    for (unsigned i = 0; i < count; i++) {
        assert_true(allowed[i] & ~taken & BIT(counters[i]));
        taken |= BIT(counters[i]);
    }
}

static void solves_family_15h_where_first_fit_fails(void **state)
{
    const counter_set allowed[] = {0x09, 0x07, 0x07, 0x07};
    unsigned counters[ARRAY_SIZE(allowed)];

    (void)state;
    assert_false(first_fit(allowed, ARRAY_SIZE(allowed)));
    assert_true(allocate_counters(allowed, ARRAY_SIZE(allowed), counters));
    assert_valid(allowed, ARRAY_SIZE(allowed), counters);
    assert_int_equal(counters[0], 3);
}

static void agrees_with_exhaustive_search(void **state)
{
    const counter_set existing = 0x3F | BIT(FIRST_FIXED);
    unsigned short seed[3] = {1, 2, 3};
    unsigned solved = 0, beyond_first_fit = 0;

    (void)state;
    for (unsigned i = 0; i < CASES; i++) {
        unsigned count = nrand48(seed) % (MOST_EVENTS + 1);
        counter_set allowed[MOST_EVENTS] = {0};
        unsigned counters[MOST_EVENTS];

        for (unsigned event = 0; event < count; event++) {
            uint64_t bits = nrand48(seed);

            allowed[event] =
                (bits << 16 | bits >> 16) & (i % 2 ? bits | bits << 24 : existing) & existing;
        }
        bool exists = any_assignment(allowed, count, 0);

        assert_int_equal(allocate_counters(allowed, count, counters), exists);
        if (exists)
            assert_valid(allowed, count, counters);
        solved += exists;
        beyond_first_fit += exists && !first_fit(allowed, count);
    }
    assert_in_range(solved, CASES / 4, CASES - CASES / 10);
    assert_true(beyond_first_fit > CASES / 50);
}

static void moves_every_event_along_a_chain(void **state)
{
    counter_set allowed[NO_COUNTER];
    unsigned counters[NO_COUNTER];

    (void)state;
    for (unsigned i = 0; i + 1 < NO_COUNTER; i++)
        allowed[i] = BITS(i + 1, i);
    allowed[NO_COUNTER - 1] = BIT(0);
    assert_true(allocate_counters(allowed, NO_COUNTER, counters));
    assert_valid(allowed, NO_COUNTER, counters);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_family_15h_where_first_fit_fails),
        cmocka_unit_test(agrees_with_exhaustive_search),
        cmocka_unit_test(moves_every_event_along_a_chain),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
