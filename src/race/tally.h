/* One entrant's usable samples, and what they say of its cost. */
#ifndef KPICK_RACE_TALLY_H
#define KPICK_RACE_TALLY_H

#include "race/sample.h"

/* Every one of an entrant's first runs may be stalled without counting against it. */
enum { EARLY_RUNS = 6 };

typedef struct {
    double cost;
    uint32_t round;
} round_cost;

typedef struct {
    round_cost *by_round; /* every one, in the order of their rounds */
    uint32_t rounds;
    double *costs; /* ascending, and without early ones shown to be stalled */
    uint32_t count;
    uint32_t capacity;
    uint32_t checked; /* of those, how many came with stall evidence */
    uint32_t calm;    /* and how many of these were not much stalled */
    struct early_sample {
        double cost;
        bool checked;
        bool calm;
    } early[EARLY_RUNS];
    uint32_t early_count;
} tally;

typedef struct {
    const tally *samples;
    uint32_t doubted; /* its lowest costs, which are left out */
    uint32_t count;   /* of the rest */
    bool checked;     /* most samples came with stall evidence, so slow ones are its own */
    bool calm;        /* all did, and none was much stalled */
    bool uneven;      /* checked, and the mean stands well above the floor */
    bool spiky;       /* uneven, and too often for chance */
    double floor;     /* a low cost that no single sample decides */
    double spread;    /* the median over the floor, less 1 */
    double ceiling;   /* what rare spikes are clipped to */
    double mean;      /* with rare spikes clipped */
    double error;     /* the mean's standard error */
    double estimate;  /* what a caller would pay with no outside disturbance */
} summary;

/* Makes room for `count` samples in all. False for lack of memory. */
bool tally_reserve(tally *samples, uint32_t count);

/* `run` counts the entrant's earlier runs, warmups too. Needs room. */
void tally_add(tally *samples, sample taken, uint32_t run, uint32_t round);

/* What the whole race has shown of its clock. */
typedef struct {
    double shortest_ns;    /* of the intervals over zero; the clock's step is no longer */
    double backward_share; /* of readings that were impossible, for the entrant with most */
} clock_doubts;

/* Valid until the tally changes. */
summary tally_summary(const tally *samples, clock_doubts doubts);

/* `count` of them, ascending. */
static inline const double *summary_costs(const summary *of)
{
    return of->samples->costs + of->doubted;
}

void tally_free(tally *samples);

#endif
