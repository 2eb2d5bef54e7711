/*
 * One direct-mapped cache for code and data, so that samples and events can tell a hit from a
 * miss. A CLFLUSH that ran unwatched is not seen, so the cache is empty whenever a watch begins.
 */
#ifndef SIM_MODEL_CACHE_H
#define SIM_MODEL_CACHE_H

#include "sim/model/model.h"

enum {
    SIM_LINE_BYTES = 64,
    SIM_CACHE_LINES = 1024
};

struct sim_cache {
    uint64_t epoch; /* a line of an earlier one is gone */
    struct sim_cache_line {
        uint64_t number, epoch;
    } lines[SIM_CACHE_LINES];
};

static inline void sim_empty_cache(struct sim_cache *cache)
{
    cache->epoch++;
}

static inline struct sim_cache_line *sim_cache_line(struct sim_cache *cache, uint64_t address)
{
    return &cache->lines[address / SIM_LINE_BYTES % SIM_CACHE_LINES];
}

/* Returns whether the access missed. */
static inline bool sim_touch(struct sim_cache *cache, uint64_t address)
{
    struct sim_cache_line *line = sim_cache_line(cache, address);
    struct sim_cache_line wanted = {address / SIM_LINE_BYTES, cache->epoch};
    bool missed = line->number != wanted.number || line->epoch != wanted.epoch;
    *line = wanted;
    return missed;
}

static inline void sim_flush(struct sim_cache *cache, uint64_t address)
{
    struct sim_cache_line *line = sim_cache_line(cache, address);
    if (line->number == address / SIM_LINE_BYTES)
        line->epoch = cache->epoch - 1;
}

#endif
