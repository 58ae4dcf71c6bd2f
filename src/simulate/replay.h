/* Races a fast impl against a slow one over a trace, many times, and counts the wrong picks. */
#ifndef KPICK_SIMULATE_REPLAY_H
#define KPICK_SIMULATE_REPLAY_H

#include "simulate/peers.h"
#include "simulate/trace.h"

typedef struct {
    const trace *recorded;
    double fast_ns;
    double ratio;      /* the slow impl's cost over the fast one's */
    bool evidence;     /* kpick may read the stall counter */
    peer_policy *peer; /* NULL: kpick itself, in live mode with default options */
    uint64_t seed;
} replay_setting;

typedef struct {
    uint64_t races;
    uint64_t wrong;
    uint64_t calls;
    uint64_t verdicts[KPICK_PROVISIONAL + 1];
    uint64_t wrong_and_clear;
} replay_totals;

/* Adds to `totals`. Each race starts at a random place, and the impls take turns to be first. */
kpick_status replay_races(const replay_setting *setting, uint64_t races, replay_totals *totals);

#endif
