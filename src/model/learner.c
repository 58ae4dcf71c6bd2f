#include "model/learner.h"

void learner_reset(learner *self)
{
    model_destroy(self->costs);
    *self = (learner){.rank = self->rank, .ns_per_effort = self->ns_per_effort};
}

bool learner_can_afford(const learner *self, double effort)
{
    const double grace_ns = 4e6, share = 0.015;
    double spent = self->costs ? model_effort(self->costs) - self->effort_paid : 0;
    return (spent + effort) * self->ns_per_effort < grace_ns + share * self->account.work_ns;
}

bool learner_wants_study(const learner *self, double cost_ns)
{
    const ledger *account = &self->account;
    double wait = self->patience > 0 ? self->patience * self->patience : 0;
    return (account->work_ns - self->studied_at_ns + cost_ns) * account->calls >=
               wait * account->work_ns &&
           learner_can_afford(self, 0);
}

/* Patience stays where it is if about one study in twelve brings a surprise. */
static void add_patience(learner *self, double amount)
{
    self->patience = fmin(fmax(self->patience + amount * fmax(1, self->patience / 2), -1), 45);
}

void learner_note_study(learner *self, bool is_measured)
{
    self->studied_at_ns = self->account.work_ns;
    add_patience(self, is_measured ? 0.008 : 0);
}

void learner_note_surprise(learner *self, double error_ns, double weight)
{
    add_patience(self,
                 -0.1 * fmin(weight, error_ns * self->account.calls / (self->account.work_ns + 1)));
}

static bool can_learn(learner *self)
{
    if (!self->costs)
        self->costs = model_create(self->rank);
    return self->costs && learner_can_afford(self, 0);
}

/* Fits thin out, since each costs as much as a hundred lessons. */
static void finish_lesson(learner *self)
{
    enum { FEWEST_TO_FIT = 16 };
    double points = (double)model_point_count(self->costs);
    if (points == 0) {
        model_destroy(self->costs);
        self->costs = NULL;
    } else if (++self->lessons >= self->next_fit && points >= FEWEST_TO_FIT &&
               learner_can_afford(self, points * points * points / 4)) {
        model_fit(self->costs);
        self->next_fit = self->lessons + self->lessons / 5 + 4;
    }
}

void learner_learn(learner *self, model_point seen, uint32_t runs)
{
    if (!can_learn(self))
        return;
    seen.noise = MODEL_ONE_RUN_NOISE / runs;
    model_learn(self->costs, seen,
                0.55 * sqrt(noise_chance_slowed(&self->noise, runs) + 0.02 / runs / runs));
    finish_lesson(self);
}

void learner_add(learner *self, model_point known)
{
    if (!can_learn(self))
        return;
    if (known.noise > 0)
        model_add(self->costs, known);
    else
        model_learn(self->costs, known, 0);
    finish_lesson(self);
}

size_t learner_points(const learner *self)
{
    return self->costs ? model_point_count(self->costs) : 0;
}

void learner_restore(learner *self, const double *settings, size_t count, size_t points)
{
    if (points > 0 && can_learn(self))
        model_set_settings(self->costs, settings, count);
    self->next_fit = 2 * points;
}

void learner_adopt(learner *self, learner *other)
{
    model *own = self->costs;
    self->costs = learner_points(other) ? other->costs : NULL;
    if (!self->costs)
        model_destroy(other->costs);
    other->costs = own;
    self->effort_paid = self->costs ? model_effort(self->costs) : 0;
    self->lessons += other->lessons + 1;
    self->next_fit = self->lessons + other->lessons / 4;
}
