/* When a locked-in winner should be challenged by an impl that lost to it. It is pure. */
#ifndef KPICK_MODEL_AUDIT_H
#define KPICK_MODEL_AUDIT_H

#include <stdbool.h>
#include <stdint.h>

/* A challenge is a race in which each trial is a block of calls in a row. The first few only warm
 * the impl up, and the sample is the mean of the rest: what a caller would pay. */
enum { AUDIT_WARM_RUNS = 4 };

/* Of a shape. Starts zeroed, with each decision. */
typedef struct {
    double calls;     /* locked in, as estimated from those timed */
    double mean_ns;   /* of the winner's latest timed calls */
    double timing_ns; /* the part of that which untimed calls do not take */
    uint32_t samples;
    double paid_until; /* the count of calls that will have paid for the last challenge */
} audit;

/* Of a loser. Starts zeroed, with each decision. */
typedef struct {
    double last_turn; /* the count of calls then */
    double least_ns;  /* its fastest run in its last whole challenge; 0 if it had none */
    double known_ns;  /* what it costs; 0 if unknown */
    uint8_t probes;
    uint8_t defeats; /* in challenges that went past the probe */
} audit_standing;

/* The base-2 logarithm, from 2 to 15, of the calls from one that is timed to the next. Timing then
 * takes about 1% of a winner's time. `device_ns` is what a device adds to the cost of timing. */
unsigned audit_period_bits(double cost_ns, double device_ns);

/* What to take a loser to cost that was only predicted. Far-fetched predictions are discounted. */
double audit_believed_ns(double predicted_ns, double winner_ns);

/* Takes one timed call in `period`. */
void audit_note(audit *self, double cost_ns, double period, double slack_ns);

/* Over 1 if that loser's turn has come. `slack_ns` is what timing adds to a run. */
double audit_urgency(const audit *self, const audit_standing *loser, double prepare_ns,
                     uint32_t losers, double slack_ns);

/* A challenge starts with a probe: this many runs of the loser in a row. */
uint32_t audit_probe_runs(const audit *self, const audit_standing *loser);
uint32_t audit_block_runs(const audit_standing *loser);

/* What a probe says that the loser costs. Fast runs are no news from one that a challenge has shown
 * to make up for them with slow ones. */
double audit_probed_ns(const audit_standing *loser, double least_ns);

/* Whether a run that fast makes the rest of the challenge worth having. */
bool audit_is_promising(const audit *self, double least_ns, double slack_ns);

/* Of an impl's runs in a challenge. Starts zeroed. */
typedef struct {
    double least_ns, total_ns;
    uint32_t runs;
} audit_tally;

/* Ends a challenge that the winner survived, which showed the loser to cost `cost_ns`. */
void audit_survived(audit *self, audit_standing *loser, double cost_ns, audit_tally made);

#endif
