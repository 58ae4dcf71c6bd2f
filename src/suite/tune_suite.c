/* Tunes a suite within a budget. Finding each case's clear losers gains far more than splitting a
 * near tie, so with a budget every case has a short turn before any has a second. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/op.h"
#include "dispatch/tune.h"
#include "suite/suite.h"
#include "support/sized.h"
#include "support/text.h"

/* The time of one tuned call, roughly. Only the ratio of the two terms matters, and it is about the
 * same on a CPU and a GPU. */
static double work_guess_ns(double flops, double bytes)
{
    return flops / 100 + bytes / 10;
}

typedef enum {
    CASE_UNFINISHED,
    CASE_SETTLED,
    CASE_RACED,
    CASE_PROVISIONAL,
    CASE_FAILED
} case_result;

typedef struct {
    const suite_case *which;
    size_t position; /* in the suite */
    double stake_ns; /* a guess at the time that the application spends on it */
    case_result result;
} turn;

typedef struct {
    kpick_suite *suite;
    kpick_tune_options options;
    const kpick_context *context; /* for its clock */
    uint64_t start_ns;
    kpick_progress progress;
    uint64_t trials;
    size_t turns_left; /* in this round, with the current one */
    kpick_status first_failure;
    char first_message[1024];
} suite_run;

static int compare_stakes(const void *a, const void *b)
{
    const turn *first = a, *second = b;
    if (first->stake_ns != second->stake_ns)
        return first->stake_ns > second->stake_ns ? -1 : 1;
    return first->position < second->position ? -1 : 1;
}

/* Those of one shard; sets *count. NULL for lack of memory. */
static turn *order_turns(const kpick_suite *suite, const kpick_tune_options *options, size_t *count)
{
    /* A race costs this much however short its runs are. */
    const double race_ns = 5000, call_ns = 10;
    size_t all = suite->case_count;
    turn *turns = calloc(all + 1, sizeof *turns);
    double *costs_ns = calloc(all + 1, sizeof *costs_ns);
    uint32_t *owners = calloc(all + 1, sizeof *owners);
    bool has_memory = turns && costs_ns && owners;
    for (size_t i = 0; has_memory && i < all; i++)
        costs_ns[i] =
            race_ns + work_guess_ns(suite->cases[i]->desc.flops, suite->cases[i]->desc.bytes);
    has_memory =
        has_memory && kpick_assign_shards(costs_ns, all, options->shard_count, owners) == KPICK_OK;

    *count = 0;
    for (size_t i = 0; has_memory && i < all; i++) {
        const kpick_case *desc = &suite->cases[i]->desc;
        double stake_ns = desc->calls * (call_ns + work_guess_ns(desc->flops, desc->bytes));
        if (owners[i] == options->shard)
            turns[(*count)++] = (turn){suite->cases[i], i, stake_ns, CASE_UNFINISHED};
    }
    free(costs_ns);
    free(owners);
    if (!has_memory) {
        free(turns);
        return NULL;
    }
    qsort(turns, *count, sizeof *turns, compare_stakes);
    return turns;
}

static uint64_t read_clock(const suite_run *run)
{
    return run->context && !run->context->frozen ? host_clock_now(&run->context->clock) : 0;
}

static bool has_time(suite_run *run)
{
    uint64_t now_ns = read_clock(run);
    if (now_ns > run->start_ns + run->progress.elapsed_ns)
        run->progress.elapsed_ns = now_ns - run->start_ns;
    return !run->suite->cancelled &&
           (!run->options.budget_ns || run->progress.elapsed_ns < run->options.budget_ns);
}

static void report_progress(suite_run *run, tune_step next, kpick_status status)
{
    run->progress.impl = next.impl;
    run->progress.first_run = next.first_run;
    run->progress.point = next.point;
    run->progress.timeout_ns = next.timeout_ns;
    run->progress.releasing = next.releases;
    run->progress.status = status;
    if (run->options.progress && !run->options.progress(&run->progress, run->options.user))
        run->suite->cancelled = true;
}

static bool go_on(const tune_step *next, void *user)
{
    suite_run *run = user;
    if (!next->releases && !has_time(run))
        return false;
    report_progress(run, *next, KPICK_OK);
    bool goes_on = !run->suite->cancelled;
    run->trials += goes_on && !next->releases;
    return goes_on;
}

static kpick_status tune_case(suite_run *run, turn *next, double most_for_close_impls_ns)
{
    const kpick_case *desc = &next->which->desc;
    const kpick_suite_op *owner = &run->suite->ops[next->which->op_index];
    void *args = NULL;
    int code = owner->make_args ? owner->make_args(desc->shape, owner->user, &args) : 0;
    if (code != 0) {
        impl_failure failure = error_take_impl_failure(code);
        return error_set(failure.fault == KPICK_FAULT_TRANSIENT ? KPICK_ERROR_NO_MEMORY
                                                                : KPICK_ERROR_INVALID,
                         "%s %s: making its arguments failed with code %d%s%s", desc->op->name,
                         shape_text(desc->shape, desc->op->rank).text, code,
                         *failure.reason ? ": " : "", failure.reason);
    }
    /* A search would take all that there is, so it gets most of an equal share. */
    double left_ns = (double)run->options.budget_ns - (double)run->progress.elapsed_ns;
    tune_control control = {
        go_on, run, most_for_close_impls_ns,
        .most_for_searches_ns =
            run->options.budget_ns ? fmax(0.8 * left_ns / (double)run->turns_left, 1) : 0};
    kpick_status status = tune_shape(desc->op, desc->shape, args, NULL, &control);
    /* Work that timed out may still be using them. */
    if (owner->free_args && status != KPICK_ERROR_TIMEOUT)
        owner->free_args(args, owner->user);
    if (!control.stopped)
        next->result =
            control.paused || kpick_verdict_of(desc->op, desc->shape) == KPICK_PROVISIONAL
                ? CASE_PROVISIONAL
                : CASE_RACED;
    return status;
}

static void take_turn(suite_run *run, turn *next, double most_for_close_impls_ns)
{
    const kpick_case *desc = &next->which->desc;
    bool is_first_turn = next->result == CASE_UNFINISHED, needed = false;
    run->progress.current = desc;
    run->progress.case_index = next->position;
    bool in_time = has_time(run);
    kpick_status status = tune_is_needed(desc->op, desc->shape, in_time, &needed);
    if (status == KPICK_OK && !needed)
        next->result = is_first_turn ? CASE_SETTLED : CASE_RACED;
    else if (status == KPICK_OK && !in_time)
        return;
    else if (status == KPICK_OK)
        status = tune_case(run, next, most_for_close_impls_ns);

    if (status != KPICK_OK) {
        next->result = CASE_FAILED;
        if (run->first_failure == KPICK_OK) {
            run->first_failure = status;
            snprintf(run->first_message, sizeof run->first_message, "%s", kpick_last_error());
        }
        log_message(&desc->op->context->log, KPICK_LOG_WARNING, "%s", kpick_last_error());
    }
    run->progress.cases_done += is_first_turn;
    has_time(run);
    report_progress(run, (tune_step){0}, status);
}

static void take_turns(suite_run *run, turn *turns, size_t count)
{
    double budget_ns = (double)run->options.budget_ns;
    /* A quarter of an equal share. */
    double short_turn_ns = count > 1 ? budget_ns / (4.0 * (double)count) : 0;
    /* Past the deadline, cases are only looked up, which takes microseconds. */
    enum { MAX_LATE_LOOKUPS = 256 };
    for (size_t i = 0, late = 0; i < count && late < MAX_LATE_LOOKUPS && !run->suite->cancelled;
         i++) {
        late += !has_time(run);
        run->turns_left = count - i;
        take_turn(run, &turns[i], short_turn_ns);
    }
    run->turns_left = 0;
    for (size_t i = 0; i < count; i++)
        run->turns_left += turns[i].result == CASE_PROVISIONAL;
    for (size_t i = 0; i < count && short_turn_ns > 0 && has_time(run); i++) {
        if (turns[i].result == CASE_PROVISIONAL) {
            take_turn(run, &turns[i], 0);
            run->turns_left--;
        }
    }
}

static kpick_tune_summary summarise(const suite_run *run, const turn *turns)
{
    uint64_t counts[CASE_FAILED + 1] = {0};
    for (size_t i = 0; i < run->progress.case_count; i++)
        counts[turns[i].result]++;
    return (kpick_tune_summary){
        .settled = counts[CASE_SETTLED],
        .raced = counts[CASE_RACED],
        .provisional = counts[CASE_PROVISIONAL],
        .unfinished = counts[CASE_UNFINISHED],
        .failed = counts[CASE_FAILED],
        .trials = run->trials,
        .elapsed_ns = run->progress.elapsed_ns,
    };
}

kpick_status kpick_suite_tune(kpick_suite *suite, const kpick_tune_options *options,
                              kpick_tune_summary *summary)
{
    if (!suite)
        return error_null(__func__, "suite");
    suite_run run = {.suite = suite};
    kpick_status status = SIZED_READ(kpick_tune_options, options, user, &run.options);
    if (status == KPICK_OK && summary)
        status = SIZED_WRITE(kpick_tune_summary, summary, elapsed_ns, &(kpick_tune_summary){0});
    if (status != KPICK_OK)
        return status;
    run.options.shard_count += run.options.shard_count == 0;
    if (run.options.shard >= run.options.shard_count || run.options.shard_count > KPICK_MAX_SHARDS)
        return error_set(KPICK_ERROR_INVALID,
                         "there is no shard %u of %u; shards count from 0, and the limit is %d",
                         run.options.shard, run.options.shard_count, KPICK_MAX_SHARDS);
    run.context = suite->op_count ? suite->ops[0].op->context : NULL;
    run.start_ns = read_clock(&run);
    turn *turns = order_turns(suite, &run.options, &run.progress.case_count);
    if (!turns)
        return error_no_memory("ordering the cases");

    take_turns(&run, turns, run.progress.case_count);
    kpick_tune_summary totals = summarise(&run, turns);
    free(turns);
    if (summary)
        SIZED_WRITE(kpick_tune_summary, summary, elapsed_ns, &totals);
    if (atomic_exchange(&suite->cancelled, false))
        return error_set(KPICK_ERROR_CANCELLED, "tuning was cancelled after %zu of %zu cases",
                         run.progress.cases_done, run.progress.case_count);
    return run.first_failure == KPICK_OK ? KPICK_OK
                                         : error_set(run.first_failure, "%s", run.first_message);
}
