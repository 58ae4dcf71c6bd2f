/* Asking for a decision and its evidence. */
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/calibration_floor.h"
#include "dispatch/lineup.h"
#include "dispatch/snapshot.h"
#include "support/error.h"
#include "support/text.h"

/* Returns with the op's lock held on KPICK_OK. */
static kpick_status lock_known_shape(const char *function, kpick_op *op, const int64_t *shape,
                                     shape_record **out)
{
    kpick_status status = op_check_shape(function, op, shape);
    if (status != KPICK_OK)
        return status;
    const kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    if (!plan)
        return KPICK_ERROR_NOT_FOUND;
    return binding_lock(plan->binding, out);
}

static shape_decision decision_for(const char *function, kpick_op *op, const int64_t *shape)
{
    shape_record *record = NULL;
    if (lock_known_shape(function, op, shape, &record) != KPICK_OK)
        return (shape_decision){0};
    shape_decision now = record_decision(record);
    pthread_mutex_unlock(op->lock);
    return now;
}

/* A forced impl is locked in for shapes that the op has yet to meet, too. */
static const impl *forced_for(kpick_op *op, const int64_t *shape)
{
    const impl *forced = op && (shape || op->rank == 0) && !op->is_collective ? op->forced : NULL;
    return forced && !table_find(&op->plans, shape, op->rank) && impl_supports(op, forced, shape)
               ? forced
               : NULL;
}

const char *kpick_winner(kpick_op *op, const int64_t *shape)
{
    const candidate *winner = decision_for(__func__, op, shape).winner;
    const impl *named = winner ? winner->impl : forced_for(op, shape);
    return named ? named->desc.name : NULL;
}

kpick_verdict kpick_verdict_of(kpick_op *op, const int64_t *shape)
{
    return forced_for(op, shape) ? KPICK_CLEAR : decision_for(__func__, op, shape).verdict;
}

static const char *why_it_won(const kpick_decision *made)
{
    if (made->source == KPICK_SOURCE_FORCED)
        return "it is forced";
    if (made->source == KPICK_SOURCE_ONLY_CANDIDATE)
        return "no other impl can serve this shape";
    if (made->source == KPICK_SOURCE_DEFAULT)
        return "it is the default, and no race may run yet";
    if (made->verdict == KPICK_TIE)
        return "no other impl is more than about 2% faster";
    return made->verdict == KPICK_CLEAR ? "it beat every other impl"
                                        : "it had the best estimate when the race ended";
}

static void explain(impl_entry *entry, const kpick_decision *made)
{
    static const char *const reasons[] = {
        [KPICK_STATE_UNTRIED] = "it has not raced",
        [KPICK_STATE_RACING] = "its race is not over",
        [KPICK_STATE_SLOWER] = "it is slower than the winner",
        [KPICK_STATE_TIED] = "it is within about 2% of the winner",
        [KPICK_STATE_UNRESOLVED] = "the race ended before it was shown slower or tied",
        [KPICK_STATE_DECLINED] = "it kept declining its trials",
        [KPICK_STATE_FAILED] = "it failed",
        [KPICK_STATE_UNSUPPORTED] = "it does not support this shape",
        [KPICK_STATE_REJECTED] = "it does not match the reference",
        [KPICK_STATE_UNCHECKED] = "it has not been checked against the reference",
    };
    const kpick_impl_evidence *seen = &entry->evidence;
    bool overruled = made->source == KPICK_SOURCE_FORCED &&
                     (seen->state == KPICK_STATE_UNTRIED || seen->state == KPICK_STATE_UNRESOLVED);
    const char *reason = seen->state == KPICK_STATE_WINNER ? why_it_won(made)
                         : overruled                       ? "another impl is forced"
                                                           : reasons[seen->state];
    bool both_measured = seen->estimate_ns > 0 && made->estimate_ns > 0;
    if (*entry->why && seen->state != KPICK_STATE_WINNER)
        snprintf(entry->reason, sizeof entry->reason, "%s: %s", reason, entry->why);
    else if (seen->state == KPICK_STATE_WINNER && made->below_floor)
        snprintf(entry->reason, sizeof entry->reason,
                 "%s, but it and a rival are below the floor of %s, too short to rank", reason,
                 duration_text(made->floor_ns).text);
    else if (seen->state == KPICK_STATE_FAILED)
        snprintf(entry->reason, sizeof entry->reason, "%s with code %d", reason,
                 seen->failure_code);
    else if (seen->state == KPICK_STATE_SLOWER && made->source == KPICK_SOURCE_FORCED)
        snprintf(entry->reason, sizeof entry->reason, "it lost its race, and another is forced");
    else if (seen->state == KPICK_STATE_SLOWER && both_measured)
        snprintf(entry->reason, sizeof entry->reason, "%s: %s against %s", reason,
                 duration_text(seen->estimate_ns).text, duration_text(made->estimate_ns).text);
    else
        snprintf(entry->reason, sizeof entry->reason, "%s", reason);
}

static void set_counts(kpick_impl_evidence *out, entrant_report report)
{
    out->estimate_ns = report.estimate_ns;
    out->trials = report.trials;
    out->samples = report.samples;
    out->disturbed = report.disturbed;
    out->impossible = report.impossible;
    out->declines = report.declines;
}

/* Leaves the entries in the order of the op's impls. */
static void copy_impls(snapshot *copy, const shape_record *record, char *names)
{
    for (const impl *each = record->op->impls; each; each = each->next) {
        size_t size = strlen(each->desc.name) + 1;
        copy->impls[each->index] = (impl_entry){
            .evidence = {.name = memcpy(names, each->desc.name, size),
                         .state = KPICK_STATE_UNSUPPORTED},
            .order = UINT64_MAX - KPICK_MAX_IMPLS + each->index,
            .index = each->index,
        };
        names += size;
    }
    for (const candidate *each = record->candidates; each; each = each->next) {
        impl_entry *entry = &copy->impls[each->impl->index];
        /* Whoever won the race may since have been overruled; the winner in force is set last. */
        entry->evidence.state =
            each->state == KPICK_STATE_WINNER ? KPICK_STATE_UNRESOLVED : each->state;
        entry->evidence.failure_code = each->state == KPICK_STATE_FAILED ? each->failure_code : 0;
        entry->evidence.prepare_ns = each->prepare_ns;
        entry->evidence.release_ns = each->release_ns;
        snprintf(entry->why, sizeof entry->why, "%s", each->why ? each->why : "");
        entry->order = each->preference + 1;
        set_counts(&entry->evidence, each->report);
    }
    const lineup *field = record->live;
    for (uint32_t i = 0; field && i < field->rules.entrants; i++) {
        kpick_impl_evidence *seen = &copy->impls[field->entrants[i]->impl->index].evidence;
        entrant_report report = race_report(field->race, i);
        if (seen->state != KPICK_STATE_FAILED)
            seen->state =
                report.state == ENTRANT_DECLINED ? KPICK_STATE_DECLINED : KPICK_STATE_RACING;
        set_counts(seen, report);
    }
}

static size_t count_samples(const race_entry *history, uint32_t count)
{
    size_t samples = 0;
    for (uint32_t i = 0; i < count; i++)
        samples += history[i].news == TOLD_SAMPLE;
    return samples;
}

/* The history is the live race's if there is one, else the story's. */
static void copy_samples(snapshot *copy, const shape_record *record, const race_entry *history,
                         uint32_t count)
{
    kpick_sample *next = copy->samples;
    for (uint32_t i = 0; i < count; i++) {
        const race_entry *entry = &history[i];
        if (entry->news != TOLD_SAMPLE)
            continue;
        uint32_t index = record->live ? record->live->entrants[entry->entrant]->impl->index
                                      : record->story->entrants[entry->entrant].impl;
        *next++ = (kpick_sample){
            .impl = copy->impls[index].evidence.name,
            .elapsed_ns = entry->taken.elapsed_ns,
            .stalled_ns = entry->taken.stalled_ns,
            .runs = entry->taken.runs,
            .quality = (kpick_sample_quality)entry->taken.quality,
            .warmup = entry->warmup,
        };
    }
}

static void copy_winner(snapshot *copy, const candidate *winner)
{
    impl_entry *entry = &copy->impls[winner->impl->index];
    entry->evidence.state = KPICK_STATE_WINNER;
    entry->order = 0;
    copy->decision.checked = winner->record->op->check && !winner->is_unchecked;
    copy->decision.below_floor = decision_is_below_floor(winner->record, &copy->decision.floor_ns);
    copy->decision.winner = entry->evidence.name;
    copy->decision.estimate_ns = winner->report.estimate_ns;

    double runner_up_ns = 0;
    for (const candidate *each = winner->record->candidates; each; each = each->next) {
        double estimate_ns = each->failure_code ? 0 : each->report.estimate_ns;
        if (each != winner && estimate_ns > 0 && (runner_up_ns == 0 || estimate_ns < runner_up_ns))
            runner_up_ns = estimate_ns;
    }
    if (winner->report.estimate_ns > 0)
        copy->decision.margin = runner_up_ns / winner->report.estimate_ns;
}

static snapshot *take_snapshot(const shape_record *record, const int64_t *shape)
{
    const kpick_op *op = record->op;
    uint32_t entries = record->story ? record->story->row_count : 0;
    const race_entry *history = record->live    ? race_history(record->live->race, &entries)
                                : record->story ? story_rows(record->story)
                                                : NULL;
    size_t sample_count = count_samples(history, entries);
    size_t impl_count = op->impl_count, name_bytes = 0;
    for (const impl *each = op->impls; each; each = each->next)
        name_bytes += strlen(each->desc.name) + 1;
    snapshot *copy = calloc(1, sizeof *copy + impl_count * sizeof(impl_entry) +
                                   sample_count * sizeof(kpick_sample) + name_bytes);
    if (!copy)
        return NULL;

    shape_decision now = record_decision(record);
    copy->impls = (impl_entry *)(void *)(copy + 1);
    copy->samples = (kpick_sample *)(void *)(copy->impls + impl_count);
    copy->decision = (kpick_decision){
        .op = memcpy(copy->op, op->name, sizeof copy->op),
        .shape = copy->shape,
        .bucket = memcpy(copy->bucket, record->bucket->shape, op->rank * sizeof(int64_t)),
        .rank = op->rank,
        .clock = timing_clock_name(record->method),
        .verdict = now.verdict,
        .source = now.source,
        .impl_count = impl_count,
        .sample_count = sample_count,
        .races = record->races,
        .racing = record_wants_race(record) || record->tuners > 0,
    };
    for (size_t i = 0; i < op->rank; i++)
        copy->shape[i] = shape[i];
    copy_impls(copy, record, (char *)(copy->samples + sample_count));
    copy_samples(copy, record, history, entries);
    if (now.winner)
        copy_winner(copy, now.winner);
    if (snapshot_note_race(copy, record))
        return copy;
    free(copy);
    return NULL;
}

static int compare_order(const void *a, const void *b)
{
    uint64_t first = ((const impl_entry *)a)->order, second = ((const impl_entry *)b)->order;
    return (first > second) - (first < second);
}

kpick_status snapshot_get(const char *function, const kpick_case *which, kpick_decision **out)
{
    kpick_op *op = which->op;
    const int64_t *shape = which->shape;
    if (!out)
        return error_null(function, "out");
    *out = NULL;
    shape_record *record = NULL;
    kpick_status status = lock_known_shape(function, op, shape, &record);
    if (status == KPICK_ERROR_NOT_FOUND)
        return error_set(status, "%s %s: the op has not met this shape", op->name,
                         shape_text(shape, op->rank).text);
    if (status != KPICK_OK)
        return status;
    snapshot *copy = take_snapshot(record, shape);
    pthread_mutex_unlock(op->lock);
    if (!copy)
        return error_no_memory("copying a decision");

    qsort(copy->impls, copy->decision.impl_count, sizeof *copy->impls, compare_order);
    for (size_t i = 0; i < copy->decision.impl_count; i++) {
        explain(&copy->impls[i], &copy->decision);
        copy->impls[i].evidence.reason = copy->impls[i].reason;
    }
    snapshot_assess(copy, which, bucket_scale(record, shape));
    *out = &copy->decision;
    return KPICK_OK;
}

kpick_status kpick_decision_get(kpick_op *op, const int64_t *shape, kpick_decision **out)
{
    return snapshot_get(__func__, &(kpick_case){.op = op, .shape = shape}, out);
}

void kpick_decision_destroy(kpick_decision *decision)
{
    if (decision)
        free(((snapshot *)decision)->story);
    free(decision);
}

const kpick_impl_evidence *kpick_decision_impl(const kpick_decision *decision, size_t index)
{
    return decision && index < decision->impl_count
               ? &((const snapshot *)decision)->impls[index].evidence
               : NULL;
}

const kpick_sample *kpick_decision_sample(const kpick_decision *decision, size_t index)
{
    return decision && index < decision->sample_count
               ? &((const snapshot *)decision)->samples[index]
               : NULL;
}
