/* Reads samples of a locked-in winner, and says when it has really drifted. Pure, like the race. */
#ifndef KPICK_RACE_WATCH_H
#define KPICK_RACE_WATCH_H

#include "race/sample.h"

enum { WATCH_WINDOW = 16 };

typedef struct {
    double baseline_ns; /* 0: take it from the first window */
    double slack_ns;
    double surcharge_ns; /* what the winner's rare spikes are known to add to a call */

    double window[WATCH_WINDOW];
    uint32_t filled;
    uint32_t high_windows; /* in a row */

    /* Over a period of several windows. */
    uint32_t windows;
    uint32_t spiked_quarters; /* a bit for each */
    double spike_sum_ns;
    double largest_spikes_ns[2];
} watch;

/* estimate_ns includes surcharge_ns. Up to slack_ns of a sample may be the cost of timing it. */
watch watch_start(double estimate_ns, double surcharge_ns, double slack_ns);

/* True: race again, charging the winner surcharge_ns. */
bool watch_add(watch *state, sample taken);

#endif
