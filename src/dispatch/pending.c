#include "dispatch/pending.h"

#include <stdlib.h>

#include "dispatch/index.h"
#include "dispatch/states.h"
#include "support/monotonic.h"

enum { MAX_PENDING = 128 };

/* A driver's queue is finite. Once it filled behind a trial that never ends, a launch would block
 * for ever, and no later call would come to report it. */
enum { MAX_CALLS_BEHIND_A_TRIAL = 200 };

typedef struct {
    assignment task;
    device_timer *timer;
    void *stream;
    trial_outcome outcome;
    uint32_t calls_behind;
    uint64_t deadline_ns; /* 0 until it is seen running: earlier work may take any time */
} pending_trial;

struct pending_trials {
    uint32_t count;
    uint32_t reserved; /* those, and the ones being run */
    bool collecting;   /* one thread at a time removes entries, so its indexes hold */
    pending_trial trials[MAX_PENDING];
};

device_timer *pending_reserve(kpick_op *op)
{
    pthread_mutex_lock(op->lock);
    if (!op->pending)
        op->pending = calloc(1, sizeof *op->pending);
    bool has_place = op->pending && op->pending->reserved < MAX_PENDING;
    if (has_place)
        op->pending->reserved++;
    pthread_mutex_unlock(op->lock);

    device_timer *timer = has_place ? op->device->table->timer_acquire(op->device) : NULL;
    if (has_place && !timer)
        pending_cancel(op, NULL);
    return timer;
}

void pending_cancel(kpick_op *op, device_timer *timer)
{
    if (timer)
        op->device->table->timer_release(op->device, timer);
    pthread_mutex_lock(op->lock);
    op->pending->reserved--;
    pthread_mutex_unlock(op->lock);
}

void pending_add(const call *work, const assignment *task, device_timer *timer,
                 const trial_outcome *outcome)
{
    kpick_op *op = work->op;
    task->runner->record->holds++;
    pthread_mutex_lock(op->lock);
    op->pending->trials[op->pending->count++] =
        (pending_trial){.task = *task, .timer = timer, .stream = work->stream, .outcome = *outcome};
    pthread_mutex_unlock(op->lock);
}

/* Returns false while the trial is still out. */
static bool read_timer(kpick_op *op, pending_trial *trial, run_result *result)
{
    timer_state state = TIMER_QUEUED;
    double elapsed_ns = 0;
    kpick_status status =
        op->device->table->timer_poll(op->device, trial->timer, &state, &elapsed_ns);
    if (status != KPICK_OK) {
        result->status = status == KPICK_ERROR_DEVICE_LOST ? status : KPICK_OK;
        return true;
    }
    if (state == TIMER_RUNNING && !trial->deadline_ns)
        trial->deadline_ns = device_deadline(trial->task.timeout_ns);
    result->hung = state == TIMER_RUNNING && monotonic_ns() > trial->deadline_ns;
    result->status = result->hung ? KPICK_ERROR_TIMEOUT : KPICK_OK;
    /* Exact counts have no trial to spare. */
    bool is_spoilt = trial->outcome.result.late_ns > elapsed_ns / 100 && !trial->task.is_counted;
    result->measured = state == TIMER_DONE && !is_spoilt;
    result->taken = device_sample(elapsed_ns, 1);
    return state == TIMER_DONE || state == TIMER_DISCARDED || result->hung;
}

static kpick_status finish(kpick_op *op, pending_trial *trial, run_result result,
                           pending_answer *answer)
{
    candidate *runner = trial->task.runner;
    op->device->table->timer_release(op->device, trial->timer);
    if (result.status != KPICK_OK)
        state_pin(runner, SIZE_MAX);
    state_let_go(runner);
    kpick_status status = result.status ? serve_failure(runner, result, true) : KPICK_OK;
    trial->outcome.result = result;
    answer(&trial->task, &trial->outcome);
    record_let_go(runner->record);
    return status;
}

/* Sets *must_wait if too many calls have queued behind a running trial on the call's stream. */
static kpick_status collect_once(const call *work, pending_answer *answer, bool *must_wait)
{
    kpick_op *op = work->op;
    *must_wait = false;
    pthread_mutex_lock(op->lock);
    struct pending_trials *list = op->pending;
    if (!list || list->collecting) {
        pthread_mutex_unlock(op->lock);
        return KPICK_OK;
    }
    list->collecting = true;

    kpick_status status = KPICK_OK;
    const pending_trial *unfinished = NULL;
    for (uint32_t at = 0; at < list->count && status == KPICK_OK;) {
        pending_trial *entry = &list->trials[at];
        /* A stream runs in order, so there is no need to ask. */
        if (unfinished && unfinished->stream == entry->stream) {
            at++;
            continue;
        }
        run_result result = {0};
        pthread_mutex_unlock(op->lock);
        bool is_over = read_timer(op, entry, &result);
        if (is_over)
            status = finish(op, entry, result, answer);
        pthread_mutex_lock(op->lock);
        if (is_over) {
            memmove(entry, entry + 1, (--list->count - at) * sizeof *entry);
            list->reserved--;
        } else {
            unfinished = &list->trials[at++];
        }
    }
    for (pending_trial *each = list->trials; each < list->trials + list->count; each++)
        *must_wait |= each->stream == work->stream &&
                      (each->task.purpose == FOR_RACE
                           ? !each->task.is_challenge
                           : each->task.purpose == FOR_WATCH && op->policy.watch_every) &&
                      ++each->calls_behind > MAX_CALLS_BEHIND_A_TRIAL && each->deadline_ns;
    list->collecting = false;
    pthread_mutex_unlock(op->lock);
    return status;
}

kpick_status pending_collect(call *work, pending_answer *answer)
{
    const uint64_t glance_ns = 10000000;
    kpick_device *device = work->op->device;
    bool must_wait;
    kpick_status status = collect_once(work, answer, &must_wait);
    /* That trial's own deadline ends this. */
    while (must_wait && status == KPICK_OK && call_stream_kind(work) == STREAM_LIVE) {
        status = device->table->wait(device, work->stream, device_deadline(glance_ns));
        if (status == KPICK_OK || status == KPICK_ERROR_TIMEOUT)
            status = collect_once(work, answer, &must_wait);
    }
    return status;
}

void pending_destroy(kpick_op *op)
{
    for (uint32_t i = 0; op->pending && i < op->pending->count; i++) {
        device_abandon_timer(op->device, op->pending->trials[i].timer);
        record_let_go(op->pending->trials[i].task.runner->record);
    }
    free(op->pending);
}
