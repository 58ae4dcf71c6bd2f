#include "dispatch/watched.h"

#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/shape.h"
#include "measure/stopwatch.h"
#include "support/random.h"
#include "support/text.h"

/* Random, so that the watch cannot fall into step with a pattern in the calls. */
static uint32_t draw_countdown(kpick_op *op)
{
    uint32_t period = op->policy.watch_every;
    uint32_t untimed = period ? period - 1 : 0, half = untimed / 2;
    uint64_t countdown = (uint64_t)untimed - half + random_below(&op->watch_random, 2 * half + 1);
    return countdown < UINT32_MAX ? (uint32_t)countdown : UINT32_MAX;
}

/* Returns whether the winner has drifted. */
static bool take_sample(candidate *winner, sample taken, double read_cost_ns)
{
    /* A lone timed call finds the clock's code cold, and kpick_tune's batches never pay it. */
    const double readings_of_slack = 16;
    shape_record *record = winner->record;
    winner->was_stalled |= taken.quality == SAMPLE_STALLED;
    if (record->state != SHAPE_DECIDED || record->measured.winner != winner || record->stale)
        return false;
    if (!record->watched) {
        record->watched = malloc(sizeof *record->watched);
        if (!record->watched)
            return false;
        *record->watched = watch_start(winner->report.estimate_ns, winner->surcharge_ns,
                                       readings_of_slack * read_cost_ns);
    }
    if (!watch_add(record->watched, taken))
        return false;
    shape_apply(record, (shape_event){EVENT_DRIFTED, winner,
                                      .surcharge_ns = record->watched->surcharge_ns});
    return true;
}

void watched_report(candidate *winner, sample taken)
{
    kpick_op *op = winner->record->op;
    double read_cost_ns = op->device ? op->device->info.event_resolution_ns
                                     : host_clock_read_cost(&op->context->clock);
    pthread_mutex_lock(op->lock);
    bool drifted = take_sample(winner, taken, read_cost_ns);
    pthread_mutex_unlock(op->lock);
    if (drifted)
        log_message(&op->context->log, KPICK_LOG_INFO, "%s %s: \"%s\" has drifted, and races again",
                    RECORD_LABEL(winner->record), winner->impl->desc.name);
}

bool watched_is_due(shape_record *record)
{
    if (!record->is_watched || atomic_fetch_sub(&record->device_countdown, 1) != 0)
        return false;
    pthread_mutex_lock(record->op->lock);
    record->device_countdown = draw_countdown(record->op);
    pthread_mutex_unlock(record->op->lock);
    return true;
}

int kpick_call_watched(const kpick_target *target, void *args, uint32_t *countdown)
{
    candidate *winner = ((const route *)target)->runner;
    kpick_op *op = winner->record->op;
    pthread_mutex_lock(op->lock);
    bool check_threads = winner->was_stalled;
    __atomic_store_n(countdown, draw_countdown(op), __ATOMIC_RELAXED);
    pthread_mutex_unlock(op->lock);

    stopwatch timer;
    stopwatch_start(&timer, &op->context->clock, check_threads);
    int code = target->run(args, &target->launch);
    sample taken = stopwatch_stop(&timer);
    if (code == 0)
        watched_report(winner, sample_scaled(taken, bucket_scale(op, winner->record->shape,
                                                                 target->launch.shape)));
    return code;
}
