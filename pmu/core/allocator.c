/* Bipartite matching by augmenting paths, since first-fit fails where sets overlap in part. */
#include "pmu/core/allocator.h"

#define NO_EVENT UINT8_MAX

/*
 * Searches outward from the new event for a free counter, through events that could make room,
 * then moves each event on that path one step along.
 */
static bool place(unsigned newcomer, const counter_set *allowed, unsigned *counters,
                  uint8_t *holder)
{
    uint8_t queue[NO_COUNTER + 1] = {newcomer};
    uint8_t claimant[NO_COUNTER];
    unsigned queued = 1;
    counter_set seen = 0;

    counters[newcomer] = NO_COUNTER;
    for (unsigned next = 0; next < queued; next++) {
        counter_set reachable = allowed[queue[next]] & ~seen;

        seen |= reachable;
        FOR_EACH_BIT (counter, reachable) {
            claimant[counter] = queue[next];
            if (holder[counter] != NO_EVENT) {
                queue[queued++] = holder[counter];
                continue;
            }
            for (unsigned vacant = counter; vacant != NO_COUNTER;) {
                unsigned mover = claimant[vacant];
                unsigned vacated = counters[mover];

                holder[vacant] = mover;
                counters[mover] = vacant;
                vacant = vacated;
            }
            return true;
        }
    }
    return false;
}

bool allocate_counters(const counter_set *allowed, unsigned count, unsigned *counters)
{
    uint8_t holder[NO_COUNTER];

    for (unsigned counter = 0; counter < NO_COUNTER; counter++)
        holder[counter] = NO_EVENT;
    for (unsigned event = 0; event < count; event++)
        if (!place(event, allowed, counters, holder))
            return false;
    return true;
}
