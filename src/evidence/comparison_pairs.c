#include "evidence/comparison_pairs.h"

#include <math.h>

#include "support/random.h"

enum { WARMUPS = 8, MOST_NESTED = 1000, MOST_TRIALS_IN_SAMPLE = 4096 };

/* Long enough to hold a short impl's own spikes, and short enough to miss most pauses. */
static const double LEAST_SAMPLE_NS = 40e3;

static uint64_t now_ns(const pair_run *self)
{
    return host_clock_now(&self->bench->work.op->context->clock);
}

double pairs_elapsed_ns(const pair_run *self)
{
    /* A fake clock may not move with a device's, or with an isolated child's. */
    return fmax(self->timed_ns, (double)(int64_t)(now_ns(self) - self->start_ns));
}

static bool is_usable(const run_result *result)
{
    return result->measured && sample_is_possible(result->taken);
}

static kpick_status run_trial(pair_run *self, size_t side, bench_reply *reply)
{
    kpick_status status = pair_bench_measure(self->bench, side, reply);
    if (status == KPICK_OK && is_usable(&reply->outcome.result)) {
        self->runs_in_trial[side] = reply->outcome.result.taken.runs;
        self->timed_ns += reply->outcome.result.taken.elapsed_ns * reply->outcome.result.taken.runs;
    }
    return status;
}

typedef struct {
    double run_ns;
    double wall_ns; /* of a trial, with its resets, flushes and waits */
} quickest;

static kpick_status warm_up_once(pair_run *self, size_t side, quickest *least, bool *nested)
{
    bench_reply reply;
    double before_ns = pairs_elapsed_ns(self);
    kpick_status status = run_trial(self, side, &reply);
    *nested |= reply.outcome.nested;
    if (status == KPICK_OK && is_usable(&reply.outcome.result)) {
        sample taken = reply.outcome.result.taken;
        double wall_ns = pairs_elapsed_ns(self) - before_ns - taken.stalled_ns * taken.runs;
        least->run_ns = fmin(least->run_ns, sample_cost(taken));
        least->wall_ns = fmin(least->wall_ns, wall_ns);
    }
    return status;
}

/* Samples of one length meet the same noise, so that it favours neither impl. */
static void size_samples(pair_run *self, const quickest least[2])
{
    double trial_ns[2], wall_ns[2];
    for (size_t side = 0; side < 2; side++) {
        self->trials[side] = 1;
        trial_ns[side] = least[side].run_ns * self->runs_in_trial[side];
        wall_ns[side] = fmax(trial_ns[side], least[side].wall_ns);
    }
    if (!(trial_ns[0] > 0 && trial_ns[1] > 0 && isfinite(trial_ns[0] + trial_ns[1])))
        return;
    double sample_ns = fmax(trial_ns[0], trial_ns[1]);
    sample_ns *= ceil(LEAST_SAMPLE_NS / fmax(wall_ns[0], wall_ns[1]));
    double most_wall_ns = 2 * fmax(LEAST_SAMPLE_NS, fmax(wall_ns[0], wall_ns[1]));
    for (size_t side = 0; side < 2; side++) {
        double trials = round(fmin(sample_ns / trial_ns[side], most_wall_ns / wall_ns[side]));
        self->trials[side] = (uint32_t)fmax(1, fmin(trials, MOST_TRIALS_IN_SAMPLE));
        self->pair_ns += self->trials[side] * wall_ns[side];
    }
}

kpick_status pairs_warm_up(pair_run *self, double budget_ns)
{
    self->random = self->bench->work.op->context->seed;
    self->start_ns = now_ns(self);
    /* Pairs should not fall the same way in every comparison that a program makes. */
    self->random ^= random_next(&(uint64_t){self->start_ns});
    quickest least[2] = {{HUGE_VAL, HUGE_VAL}, {HUGE_VAL, HUGE_VAL}};
    for (int round = 0; round < MOST_NESTED; round++) {
        /* An impl that calls other ops is slow until their races are over. */
        bool nested = false;
        for (size_t side = 0; side < 2; side++) {
            kpick_status status = warm_up_once(self, side, &least[side], &nested);
            if (status != KPICK_OK)
                return status;
        }
        /* The first runs may prepare or compile, which is not to use up the budget. */
        if (round == 0) {
            self->start_ns = now_ns(self);
            self->timed_ns = 0;
        }
        double share = pairs_elapsed_ns(self) / budget_ns;
        if (nested ? share > 1 : round + 1 >= WARMUPS || share > 0.2)
            break;
    }
    size_samples(self, least);
    return KPICK_OK;
}

typedef struct {
    double run_ns; /* 0: lost */
    bool stalled, checked, start_again;
} turn;

static kpick_status take_turn(pair_run *self, size_t side, turn *out)
{
    double sum_ns = 0, runs = 0;
    *out = (turn){.checked = true};
    for (uint32_t i = 0; i < self->trials[side]; i++) {
        bench_reply reply;
        kpick_status status = run_trial(self, side, &reply);
        if (status != KPICK_OK)
            return status;
        out->start_again |= reply.start_again;
        if (!is_usable(&reply.outcome.result))
            continue;
        sample taken = reply.outcome.result.taken;
        sum_ns += sample_cost(taken) * taken.runs;
        runs += taken.runs;
        out->stalled |= taken.quality == SAMPLE_STALLED;
        out->checked &= taken.quality != SAMPLE_UNCHECKED;
    }
    out->run_ns = runs > 0 ? sum_ns / runs : 0;
    return KPICK_OK;
}

kpick_status pairs_take(pair_run *self)
{
    turn turns[2];
    size_t first = random_below(&self->random, 2);
    kpick_status status = take_turn(self, first, &turns[first]);
    status = status ? status : take_turn(self, 1 - first, &turns[1 - first]);
    if (status != KPICK_OK)
        return status;
    if (turns[0].start_again || turns[1].start_again) {
        self->count = self->stalled = self->checked = 0;
        self->trials[0] = self->trials[1] = 1;
    } else if (turns[0].run_ns > 0 && turns[1].run_ns > 0) {
        self->pairs[self->count++] = (sample_pair){{turns[0].run_ns, turns[1].run_ns}};
        self->stalled += (size_t)turns[0].stalled + turns[1].stalled;
        self->checked += (size_t)turns[0].checked + turns[1].checked;
    } else {
        self->lost++;
    }
    return KPICK_OK;
}
