#include "dispatch/watched.h"

#include <stdlib.h>

#include "dispatch/bucket.h"
#include "race/watch.h"
#include "support/random.h"
#include "support/text.h"

/* As kpick_target.countdowns has them. */
enum { COUNTDOWN_WORDS = 256 * 16 };

struct watched {
    route counted;                /* the winner itself, with the op's countdowns */
    atomic_uint device_countdown; /* a launch costs far more than sharing it */
    bool started;
    uint64_t random;
    watch state;
};

/* Random, so that the watch cannot fall into step with a pattern in the calls. */
static uint32_t draw_countdown(struct watched *watched, uint32_t period)
{
    uint32_t untimed = period ? period - 1 : 0, half = untimed / 2;
    uint64_t countdown = (uint64_t)untimed - half + random_below(&watched->random, 2 * half + 1);
    return countdown < UINT32_MAX ? (uint32_t)countdown : UINT32_MAX;
}

/* Returns whether the winner has drifted. */
static bool take_sample(struct watched *watched, sample taken, double read_cost_ns)
{
    candidate *winner = watched->counted.runner;
    shape_record *record = winner->record;
    winner->was_stalled |= taken.quality == SAMPLE_STALLED;
    if (record->measured.winner != winner || record->rerace_due || record->stale)
        return false;
    if (!watched->started) {
        /* A lone timed call finds the clock's code cold, and kpick_tune's batches never pay it. */
        const double readings_of_slack = 16;
        watched->state = watch_start(winner->report.estimate_ns, winner->surcharge_ns,
                                     readings_of_slack * read_cost_ns);
        watched->started = true;
    }
    if (!watch_add(&watched->state, taken))
        return false;
    winner->surcharge_ns = watched->state.surcharge_ns;
    record->rerace_due = true;
    record_publish(record);
    return true;
}

void watched_report(candidate *winner, sample taken)
{
    kpick_op *op = winner->record->op;
    double read_cost_ns = op->device ? op->device->info.event_resolution_ns
                                     : host_clock_read_cost(&op->context->clock);
    pthread_mutex_lock(op->lock);
    bool drifted = take_sample(winner->watched, taken, read_cost_ns);
    pthread_mutex_unlock(op->lock);
    if (drifted)
        log_message(&op->context->log, KPICK_LOG_INFO, "%s %s: \"%s\" has drifted, and races again",
                    RECORD_LABEL(winner->record), winner->impl->desc.name);
}

bool watched_is_due(const route *to_winner)
{
    if (!to_winner->target.countdowns)
        return false;
    struct watched *watched = to_winner->runner->watched;
    if (atomic_fetch_sub(&watched->device_countdown, 1) != 0)
        return false;
    const kpick_op *op = to_winner->runner->record->op;
    pthread_mutex_lock(op->lock);
    watched->device_countdown = draw_countdown(watched, op->policy.watch_every);
    pthread_mutex_unlock(op->lock);
    return true;
}

int kpick_call_watched(const kpick_target *target, void *args, uint32_t *countdown)
{
    candidate *winner = ((const route *)target)->runner;
    struct watched *watched = winner->watched;
    kpick_op *op = winner->record->op;
    pthread_mutex_lock(op->lock);
    bool check_threads = winner->was_stalled;
    __atomic_store_n(countdown, draw_countdown(watched, op->policy.watch_every), __ATOMIC_RELAXED);
    pthread_mutex_unlock(op->lock);

    stopwatch timer;
    stopwatch_start(&timer, &op->context->clock, check_threads);
    int code = target->run(args, &target->launch);
    sample taken = stopwatch_stop(&timer);
    if (code == 0)
        watched_report(winner,
                       sample_scaled(taken, bucket_scale(winner->record, target->launch.shape)));
    return code;
}

bool watched_prepare_op(kpick_op *op)
{
    if (!op->watch_countdowns)
        op->watch_countdowns = aligned_alloc(64, COUNTDOWN_WORDS * sizeof(uint32_t));
    for (size_t i = 0; op->watch_countdowns && i < COUNTDOWN_WORDS; i++)
        __atomic_store_n(&op->watch_countdowns[i], 0, __ATOMIC_RELAXED);
    return op->watch_countdowns != NULL;
}

const route *watched_route(candidate *winner)
{
    const kpick_op *op = winner->record->op;
    if (!op->policy.watch_every)
        return &winner->direct;
    if (!winner->watched) {
        struct watched *made = calloc(1, sizeof *made);
        if (!made)
            return &winner->direct;
        made->counted = winner->direct;
        made->counted.target.countdowns = op->watch_countdowns;
        made->random = op->context->seed;
        winner->watched = made;
    }
    return &winner->watched->counted;
}

void watched_restart(candidate *winner)
{
    if (!winner->watched)
        return;
    winner->watched->started = false;
    winner->watched->device_countdown = 0;
}
