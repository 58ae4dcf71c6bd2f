#include "model/audit.h"

#include <math.h>

static const double TRIAL_SHARE = 0.02; /* of the shape's time */
static const double TIMING_NS = 2500;

enum {
    FEWEST_SAMPLES = 8,
    MEAN_MEMORY = 64,
    LONGEST_PROBE = 16,
    USUAL_WAIT = 2048,
    SUSPECT_WAIT = 64
};

unsigned audit_period_bits(double cost_ns, double device_ns)
{
    return (unsigned)fmin(fmax(ceil(log2(100 * (TIMING_NS + device_ns) / (cost_ns + 1))), 2), 15);
}

double audit_believed_ns(double predicted_ns, double winner_ns)
{
    return fmin(predicted_ns, sqrt(predicted_ns * 33 * winner_ns));
}

void audit_note(audit *self, double cost_ns, double period, double slack_ns)
{
    self->timing_ns = slack_ns / 4;
    self->calls += period;
    self->samples += self->samples < MEAN_MEMORY;
    self->mean_ns += (cost_ns - self->mean_ns) / self->samples;
}

bool audit_is_promising(const audit *self, double least_ns, double slack_ns)
{
    return 1.1 * least_ns + slack_ns < self->mean_ns;
}

/* Being run in a row seldom makes up for so much. */
static uint32_t usual_probe_runs(const audit *self, const audit_standing *loser)
{
    return loser->known_ns > 32 * self->mean_ns ? 1 : LONGEST_PROBE / 4;
}

/* A few are longer, for an impl that is slow to warm up. */
uint32_t audit_probe_runs(const audit *self, const audit_standing *loser)
{
    return usual_probe_runs(self, loser) * (loser->probes % 32 == 4 ? 4 : 1);
}

/* They grow, for a winner whose slow calls are rare. */
uint32_t audit_block_runs(const audit_standing *loser)
{
    return AUDIT_WARM_RUNS + (24U << (loser->defeats < 3 ? loser->defeats : 3));
}

static double calls_to_pay(const audit *self, double cost_ns, double runs)
{
    return runs * (fmax(cost_ns - self->mean_ns, 0) + TIMING_NS) /
           (TRIAL_SHARE * (fmax(self->mean_ns - self->timing_ns, self->mean_ns / 32) + 1));
}

/* One that is known to be faster than the winner has become goes once it would have repaid its
 * preparing, but less and less soon after being beaten again. The others share the ledger evenly.
 */
double audit_urgency(const audit *self, const audit_standing *loser, double prepare_ns,
                     uint32_t losers, double slack_ns)
{
    double known_ns = loser->known_ns;
    if (self->samples < FEWEST_SAMPLES || self->calls < self->paid_until)
        return 0;
    /* On average, with the longer ones. */
    double runs = usual_probe_runs(self, loser) * 35.0 / 32;
    double wait = fmax(USUAL_WAIT, losers * calls_to_pay(self, known_ns + prepare_ns / runs, runs));
    if (audit_is_promising(self, known_ns, slack_ns))
        wait = fmin(wait, ldexp(SUSPECT_WAIT + prepare_ns / (self->mean_ns - known_ns),
                                2 * loser->defeats));
    return (self->calls - loser->last_turn) / wait;
}

double audit_probed_ns(const audit_standing *loser, double least_ns)
{
    return loser->least_ns > 0 && least_ns > 0.7 * loser->least_ns ? fmax(loser->known_ns, least_ns)
                                                                   : least_ns;
}

/* A probe's wait has paid for it in advance, but for what it ran over. */
void audit_survived(audit *self, audit_standing *loser, double cost_ns, audit_tally made)
{
    double price = calls_to_pay(self, made.runs ? made.total_ns / made.runs : 0, made.runs);
    loser->last_turn = self->calls;
    loser->known_ns = cost_ns > 0 ? cost_ns : 2 * self->mean_ns;
    loser->probes++;
    if (made.runs <= LONGEST_PROBE) {
        loser->last_turn += fmax(0, price - calls_to_pay(self, loser->known_ns, made.runs));
        return;
    }
    loser->least_ns = made.least_ns;
    if (loser->defeats < 12)
        loser->defeats++;
    self->paid_until = self->calls + price;
    self->samples = 0;
}
