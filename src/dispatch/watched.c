#include "dispatch/watched.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/shape.h"
#include "dispatch/usage.h"
#include "measure/stopwatch.h"
#include "support/random.h"
#include "support/text.h"

static uint32_t period_of(const shape_record *record)
{
    const uint32_t *countdowns = record->countdowns;
    ptrdiff_t bits = countdowns ? (countdowns - record->op->watch_countdowns) % WATCH_PERIODS : 0;
    return bits ? 1U << bits : record->op->policy.watch_every;
}

/* Random, so that the watch cannot fall into step with a pattern in the calls. */
static uint32_t draw_countdown(const shape_record *record)
{
    kpick_op *op = record->op;
    uint32_t period = period_of(record);
    uint32_t untimed = period ? period - 1 : 0, half = untimed / 2;
    uint64_t countdown = (uint64_t)untimed - half + random_below(&op->watch_random, 2 * half + 1);
    return countdown < UINT32_MAX ? (uint32_t)countdown : UINT32_MAX;
}

static void choose_challenger(shape_record *record, double slack_ns)
{
    candidate *chosen = NULL;
    double most = 1;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (each == record->measured.winner || !candidate_is_open(each))
            continue;
        double urgency = audit_urgency(&record->audited, &each->audited, each->prepare_ns,
                                       record->candidate_count - 1, slack_ns);
        chosen = urgency > most ? each : chosen;
        most = urgency > most ? urgency : most;
    }
    if (chosen)
        shape_apply(record, (shape_event){EVENT_CHALLENGED, .who = chosen});
}

/* Returns whether the winner has drifted. */
static bool take_sample(candidate *winner, sample taken, double slack_ns)
{
    shape_record *record = winner->record;
    winner->was_stalled |= taken.quality == SAMPLE_STALLED;
    if (record->state != SHAPE_DECIDED || record->measured.winner != winner || record->stale)
        return false;
    if (sample_is_possible(taken) && shape_is_audited(record)) {
        /* A policy's watch looks for drift itself, and is not to be outnumbered by challenges. */
        double period = record->op->policy.watch_every,
               most_ns = period > 0 ? winner->report.estimate_ns : HUGE_VAL;
        audit_note(&record->audited, fmin(sample_cost(taken), most_ns),
                   period > 0 ? fmin(period, 16) : period_of(record), slack_ns);
        choose_challenger(record, slack_ns);
    }
    if (!record->op->policy.watch_every || record->challenger)
        return false;
    if (!record->watched) {
        record->watched = malloc(sizeof *record->watched);
        if (!record->watched)
            return false;
        *record->watched = watch_start(winner->report.estimate_ns, winner->surcharge_ns, slack_ns);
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
    double slack_ns = op_slack_ns(op);
    pthread_mutex_lock(op->lock);
    bool drifted = take_sample(winner, taken, slack_ns);
    pthread_mutex_unlock(op->lock);
    if (drifted)
        log_message(&op->context->log, KPICK_LOG_INFO, "%s %s: \"%s\" has drifted, and races again",
                    RECORD_LABEL(winner->record), winner->impl->desc.name);
}

bool watched_is_due(shape_record *record)
{
    if (!record->countdowns || atomic_fetch_sub(&record->device_countdown, 1) != 0)
        return false;
    pthread_mutex_lock(record->op->lock);
    record->device_countdown = draw_countdown(record);
    pthread_mutex_unlock(record->op->lock);
    return true;
}

int kpick_call_watched(const kpick_target *target, void *args, uint32_t *countdown)
{
    int error_number = errno;
    candidate *winner = ((const route *)target)->runner;
    kpick_op *op = winner->record->op;
    pthread_mutex_lock(op->lock);
    bool check_threads = winner->was_stalled;
    usage_restart(winner->record, countdown, draw_countdown(winner->record));
    pthread_mutex_unlock(op->lock);

    stopwatch timer;
    stopwatch_start(&timer, &op->context->clock, check_threads);
    errno = error_number;
    int code = target->run(args, &target->launch);
    error_number = errno;
    sample taken = stopwatch_stop(&timer);
    if (code == 0)
        watched_report(winner, sample_scaled(taken, bucket_scale(op, winner->record->shape,
                                                                 target->launch.shape)));
    errno = error_number;
    return code;
}
