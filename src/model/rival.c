#include "model/rival.h"

#include <math.h>

static bool may_try(const prospect *rival)
{
    return !rival->is_barred && !rival->out && rival->runs < MOST_RUNS &&
           rival->declines < MOST_DECLINES;
}

/* If the whole shape is slow after all, the trial loses no more than the shape has taken. One that
 * has run and looked slow is tried again as the calls outweigh the chance that it was stalled. */
uint32_t rival_off_cliff(const learner *self, const outlook *shape, uint32_t server)
{
    const prospect *serving = &shape->prospects[server];
    const float three_times = 1.1F, deviations = 5 / (1 + (float)shape->calls / 16);
    float below = serving->least - fmaxf(three_times, deviations * shape->doubt);
    uint32_t best = NO_RIVAL;
    for (uint32_t i = 0; serving->runs && shape->is_predicted && i < shape->count; i++) {
        const prospect *rival = &shape->prospects[i];
        if (i == server || !may_try(rival) || !(rival->guess.cost < below))
            continue;
        double odds = rival->runs ? 20 * noise_chance_slowed(&self->noise, rival->runs) : 1;
        if (exp((double)(outlook_cost(shape, rival) - serving->least)) <= odds * shape->calls) {
            best = i;
            below = rival->guess.cost;
        }
    }
    return best;
}

/* Of one run of a rival. The gain and the loss are expected, as parts of the server's time. */
typedef struct {
    double gap, doubt; /* by which it is predicted to be behind */
    double hope, gain, loss;
} odds;

static double normal_below(double deviations)
{
    return erfc(-deviations * M_SQRT1_2) / 2;
}

static odds odds_of(const learner *self, const outlook *shape, const prospect *rival, float to_beat)
{
    double gap = (double)(rival->guess.cost + shape->shift * rival->guess.pull - to_beat);
    double doubt = fmax((double)rival->guess.doubt, 0.02);
    if (rival->runs) {
        /* It wins only if its runs were all slowed. A cliff can make any impl the fastest. */
        double behind = (double)(rival->least - to_beat);
        double chance = noise_chance_slowed(&self->noise, rival->runs);
        bool may_be_cold = rival->runs == 1 && behind - gap > M_LN2 && outlook_matters(shape, self);
        double hope = may_be_cold ? 0.3 : chance * fmax((double)rival->hope, 0.02);
        return (odds){gap, doubt, hope, hope / 5, fmax(0, exp(behind) - 1)};
    }
    double hope = normal_below(-gap / doubt);
    double gain = fmax(0, hope - exp(gap + doubt * doubt / 2) * normal_below(-gap / doubt - doubt));
    /* Real costs have longer tails than the model's. But a price that grew with the doubt without
     * end would keep an impl untried for being unknown. */
    double by_doubt = exp(fmin(doubt * (fmin(doubt, 1) / 2 + 0.2), 2));
    double by_record = 1 + 3 * (double)rival->guess.overrun;
    return (odds){gap, doubt, hope, gain, fmax(exp(gap) * fmax(by_doubt, by_record) - 1 + gain, 0)};
}

static bool is_new_kind(const learner *self, const prospect *rival)
{
    uint8_t seen = rival->guess.points_of_kind;
    return !rival->runs && (seen == 0 || noise_chance_slowed(&self->noise, seen) > 0.1);
}

/* While an op is young, one call may outweigh all before it, and the only impl that has run may be
 * the worst there. So each impl has a first run on a call of about the usual size, and on such a
 * great call a rival with a fair chance runs. */
static bool is_owed_early(const learner *self, const outlook *shape, const prospect *rival,
                          odds chances)
{
    double cost_ns = outlook_cost_ns(shape, outlook_server(shape));
    const ledger *account = &self->account;
    return !rival->runs &&
           (rival->guess.is_blind ? cost_ns * account->calls < 3 * account->work_ns
                                  : chances.hope > 0.1 && cost_ns > 0.3 * account->work_ns);
}

/* Whatever the ledger says, a shape that matters has the trials that might change its race, and a
 * young model has those of a new kind that cost next to nothing. */
static bool is_owed(const learner *self, const outlook *shape, uint32_t index, odds chances)
{
    const prospect *rival = &shape->prospects[index];
    if (!outlook_matters(shape, self))
        return is_owed_early(self, shape, rival, chances) ||
               (is_new_kind(self, rival) && self->lessons < MODEL_MAX_POINTS &&
                (1 + chances.loss) * outlook_cost_ns(shape, outlook_server(shape)) <
                    0.002 * self->account.work_ns);
    return rival->runs ? chances.hope > 0.02 && !outlook_may_win(shape, self, index)
                       : chances.hope > 0.05 || rival->guess.is_blind || shape->doubts_all;
}

/* The model is wrong by three deviations far more often than it thinks, and above all where it has
 * only run an impl on shapes of another size. So what the ledger can spare goes on long shots. */
static bool is_long_shot(const learner *self, const outlook *shape, const prospect *rival,
                         odds chances, double price_ns)
{
    const double hopeless = 1.1, never_worth_a_look = 2.8; /* 3 and 16 times slower */
    if (rival->runs)
        return false;
    if (rival->guess.is_blind || (is_new_kind(self, rival) && chances.gap < never_worth_a_look) ||
        (outlook_matters(shape, self) && chances.gap < never_worth_a_look &&
         price_ns < self->account.balance_ns))
        return true;
    double riches = ledger_riches(&self->account, price_ns);
    return riches > 1 && chances.doubt > 0.3 && chances.gap - 3 * chances.doubt < hopeless &&
           chances.gap < chances.doubt * fmin(2.7 + 0.8 * log(riches), 5);
}

uint32_t rival_worth_trying(const learner *self, outlook *shape, uint32_t server, double *price_ns)
{
    /* A shape is taken to have this many calls to come, and to teach as many as it has had. */
    const double calls_to_come = 5;
    const prospect *serving = &shape->prospects[server];
    /* One that has not run may take much longer than predicted. */
    double server_ns =
        outlook_cost_ns(shape, server) * exp(serving->runs ? 0 : 2 * (double)shape->doubt);
    uint32_t best = NO_RIVAL;
    double best_gain = 0;
    for (uint32_t i = 0; i < shape->count; i++) {
        prospect *rival = &shape->prospects[i];
        if (i == server || !may_try(rival))
            continue;
        odds chances = odds_of(self, shape, rival, outlook_cost(shape, serving));
        rival->hope = rival->runs ? rival->hope : (float)chances.hope;
        double price = chances.loss * server_ns + (rival->runs ? 0 : self->prepare_ns) +
                       (rival->needs_check ? outlook_cost_ns(shape, shape->reference) : 0);
        double calls_to_repay = (price / server_ns + 0.02) / chances.gain;
        /* One that should repay its own shape needs no savings: it is paid for on credit. */
        bool repays = serving->runs && calls_to_repay < calls_to_come;
        bool is_wanted = calls_to_repay < calls_to_come + fmin(shape->calls, 256) ||
                         is_long_shot(self, shape, rival, chances, price + 0.3 * server_ns);
        double gain = chances.gain + 1e-9 / (1 + chances.loss);
        /* An impl's only run may have been a slow first call, so it gets another in time. */
        bool is_due = rival->guess.is_hearsay && !rival->runs && 50 * price < self->account.work_ns;
        if (gain > best_gain && (repays || is_due || is_owed(self, shape, i, chances) ||
                                 (is_wanted && ledger_can_pay(&self->account, price)))) {
            best = i;
            best_gain = gain;
            *price_ns = price;
        }
    }
    return best;
}
