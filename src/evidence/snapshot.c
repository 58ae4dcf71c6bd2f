/* Copies a record, under its op's lock. */
#include "evidence/snapshot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/calibration_floor.h"
#include "dispatch/lineup.h"

/* A challenge is no part of the evidence unless it succeeds. */
static const lineup *race_shown(const shape_record *record)
{
    return record->challenger ? NULL : record->live;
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

/* A space is shown by its points. Of those that have left its shortlist, only a forced one is. */
static bool is_shown_point(const candidate *who)
{
    return who->impl->family && (!who->is_retired || who == who->record->in_force.winner);
}

static bool is_shown(const shape_record *record, const impl *which)
{
    const candidate *each = record->candidates;
    while (each && !(each->impl->family == which && is_shown_point(each)))
        each = each->next;
    return !each;
}

/* Gives the count of entries and the bytes of their names, and makes them if there is a copy. */
static size_t list_impls(const shape_record *record, snapshot *copy, char *names, size_t *bytes)
{
    size_t count = 0;
    *bytes = 0;
    const impl *listed = record->op->impls;
    for (const candidate *point = record->candidates; listed || point;) {
        const impl *which = listed ? listed : point->impl;
        bool is_wanted =
            listed ? !listed->space || is_shown(record, listed) : is_shown_point(point);
        point = listed ? point : point->next;
        listed = listed ? listed->next : NULL;
        if (!is_wanted)
            continue;
        size_t size = strlen(which->desc.name) + 1;
        if (copy)
            copy->impls[count] = (impl_entry){
                .evidence = {.name = memcpy(names + *bytes, which->desc.name, size),
                             .state = which->space ? KPICK_STATE_UNTRIED : KPICK_STATE_UNSUPPORTED},
                .order = UINT64_MAX - IMPL_INDEXES + which->index,
                .index = which->index,
            };
        if (copy && which->space)
            strcpy(copy->impls[count].why, "no search has found a point for this shape");
        *bytes += size;
        count++;
    }
    return count;
}

impl_entry *snapshot_entry(const snapshot *copy, uint32_t index)
{
    size_t place =
        index < copy->decision.impl_count && copy->impls[index].index == index ? index : 0;
    while (copy->impls[place].index != index)
        place++;
    return &copy->impls[place];
}

static void copy_impls(snapshot *copy, const shape_record *record)
{
    for (const candidate *each = record->candidates; each; each = each->next) {
        if (each->is_retired)
            continue;
        impl_entry *entry = snapshot_entry(copy, each->impl->index);
        /* Whoever won the race may since have been overruled; the winner in force is set last. */
        entry->evidence.state =
            each->state == KPICK_STATE_WINNER ? KPICK_STATE_UNRESOLVED : each->state;
        entry->evidence.failure_code = each->state == KPICK_STATE_FAILED ? each->failure_code : 0;
        entry->evidence.prepare_ns = each->prepare_ns;
        entry->evidence.release_ns = each->release_ns;
        entry->evidence.predicted_ns = (double)each->predicted_ns;
        entry->evidence.first_call_ns = candidate_first_call_ns(each);
        snprintf(entry->why, sizeof entry->why, "%s", each->why ? each->why : "");
        entry->order = each->preference + 1;
        set_counts(&entry->evidence, each->report);
    }
    const lineup *field = race_shown(record);
    for (uint32_t i = 0; field && i < field->rules.entrants; i++) {
        kpick_impl_evidence *seen =
            &snapshot_entry(copy, field->entrants[i]->impl->index)->evidence;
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
        uint32_t index = race_shown(record)
                             ? race_shown(record)->entrants[entry->entrant]->impl->index
                             : record->story->entrants[entry->entrant].impl;
        *next++ = (kpick_sample){
            .impl = snapshot_entry(copy, index)->evidence.name,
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
    impl_entry *entry = snapshot_entry(copy, winner->impl->index);
    entry->evidence.state = KPICK_STATE_WINNER;
    entry->order = 0;
    copy->decision.verified = winner->record->op->check && !winner->is_unchecked;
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

static void copy_predictions(snapshot *copy, const candidate *server)
{
    const outlook *shape = &server->record->prospects;
    for (const candidate *each = server->record->candidates; each && each->position < shape->count;
         each = each->next) {
        if (!candidate_is_usable(each))
            continue;
        impl_entry *entry = snapshot_entry(copy, each->impl->index);
        double cost_ns = outlook_cost_ns(shape, each->position);
        entry->evidence.predicted_ns = cost_ns;
        entry->evidence.trials = entry->evidence.samples = shape->prospects[each->position].runs;
        entry->order = each == server ? 0 : 1 + (uint64_t)fmin(cost_ns * 16, 0x1p55);
    }
    copy->decision.prediction = snapshot_entry(copy, server->impl->index)->evidence.name;
}

/* False for lack of memory. */
static bool copy_race(snapshot *copy, const shape_record *record)
{
    const kpick_device *device = record->op->device;
    copy->arch = device ? device->info.arch : KPICK_ARCH_CPU;
    snprintf(copy->device, sizeof copy->device, "%s", device ? device->info.identity : "");

    bool was_raced = record->measured.source == KPICK_SOURCE_RACED;
    assessment *assessed = &copy->assessed;
    assessment_start(assessed, was_raced ? story_conditions(record->story) : NULL);
    assessed->validity.flushed = record->method.flushes;
    assessed->validity.verified = copy->decision.verified;
    const candidate *winner = record->in_force.winner;
    if (winner && candidate_first_call_ns(winner) > 0)
        assessed->validity.first_call_ns = candidate_first_call_ns(winner);

    if (was_raced ? !record->story : !race_shown(record))
        return true;
    copy->story = was_raced ? story_copy(record->story) : story_of(race_shown(record), NULL);
    return copy->story != NULL;
}

snapshot *snapshot_take(const shape_record *record, const int64_t *shape,
                        const candidate *predicted)
{
    const kpick_op *op = record->op;
    uint32_t entries = record->story ? record->story->row_count : 0;
    const race_entry *history = race_shown(record)
                                    ? race_history(race_shown(record)->race, &entries)
                                : record->story ? story_rows(record->story)
                                                : NULL;
    size_t sample_count = count_samples(history, entries);
    size_t name_bytes, impl_count = list_impls(record, NULL, NULL, &name_bytes);
    snapshot *copy = calloc(1, sizeof *copy + impl_count * sizeof(impl_entry) +
                                   sample_count * sizeof(kpick_sample) + name_bytes);
    if (!copy)
        return NULL;

    shape_decision now = record->in_force;
    copy->impls = (impl_entry *)(void *)(copy + 1);
    copy->samples = (kpick_sample *)(void *)(copy->impls + impl_count);
    copy->decision = (kpick_decision){
        .op = memcpy(copy->op, op->name, sizeof copy->op),
        .shape = copy->shape,
        .bucket = memcpy(copy->bucket, record->shape, op->rank * sizeof(int64_t)),
        .rank = op->rank,
        .clock = timing_clock_name(record->method),
        .verdict = now.verdict,
        .source = predicted ? KPICK_SOURCE_PREDICTED : now.source,
        .impl_count = impl_count,
        .sample_count = sample_count,
        .races = record->races,
        .racing = (record_is_racing(record) && !record->challenger) || record->tuners > 0 ||
                  (record->state == SHAPE_PREDICTED && !predicted),
        .shape_names = *op->shape_names
                           ? memcpy(copy->shape_names, op->shape_names, sizeof copy->shape_names)
                           : NULL,
    };
    for (size_t i = 0; i < op->rank; i++)
        copy->shape[i] = shape[i];
    list_impls(record, copy, (char *)(copy->samples + sample_count), &name_bytes);
    copy_impls(copy, record);
    copy_samples(copy, record, history, entries);
    copy->is_example = !op->rank || !memcmp(shape, record->example, op->rank * sizeof *shape);
    if (now.winner)
        copy_winner(copy, now.winner);
    const candidate *server = predicted ? predicted : now.winner;
    if (server && copy->decision.source == KPICK_SOURCE_PREDICTED)
        copy_predictions(copy, server);
    if (copy_race(copy, record))
        return copy;
    free(copy);
    return NULL;
}
