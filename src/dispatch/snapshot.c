/* Adds a decision's race and validity to its snapshot. */
#include "dispatch/snapshot.h"

#include <stdio.h>

#include "measure/ceiling.h"

bool snapshot_note_race(snapshot *copy, const shape_record *record)
{
    const kpick_device *device = record->op->device;
    copy->arch = device ? device->info.arch : KPICK_ARCH_CPU;
    snprintf(copy->device, sizeof copy->device, "%s", device ? device->info.identity : "");

    bool was_raced = record->measured.source == KPICK_SOURCE_RACED;
    assessment *assessed = &copy->assessed;
    assessment_start(assessed, was_raced ? record->conditions : NULL);
    assessed->validity.flushed = record->method.flushes;
    assessed->validity.verified = copy->decision.checked;
    const candidate *winner = record_decision(record).winner;
    if (winner && winner->first_run_ns > 0)
        assessed->validity.first_call_ns = (double)winner->first_run_ns;

    if (was_raced ? !record->story : !record->live)
        return true;
    copy->story = was_raced ? story_copy(record->story) : story_of(record->live);
    return copy->story != NULL;
}

static void point_entrants_at_places(snapshot *copy)
{
    uint16_t places[KPICK_MAX_IMPLS];
    for (size_t i = 0; i < copy->decision.impl_count; i++)
        places[copy->impls[i].index] = (uint16_t)i;
    for (uint32_t i = 0; i < copy->story->rules.entrants; i++)
        copy->story->entrants[i].impl = places[copy->story->entrants[i].impl];
}

static void assess_samples(snapshot *copy)
{
    const race_story *story = copy->story;
    uint32_t winner = RACE_NOBODY;
    for (uint32_t i = 0; copy->decision.winner && i < story->rules.entrants; i++)
        if (story->entrants[i].impl == 0)
            winner = i;
    assessment_add_samples(&copy->assessed, story_rows(story), story->row_count, winner);
}

void snapshot_assess(snapshot *copy, const kpick_case *which, double scale)
{
    const kpick_decision *made = &copy->decision;
    copy->flops = which->flops;
    copy->bytes = which->bytes;
    copy->calls = which->calls;
    copy->call_ns = made->estimate_ns / scale;
    if (copy->story) {
        point_entrants_at_places(copy);
        assess_samples(copy);
    }
    if (made->estimate_ns > 0 && (which->flops > 0 || which->bytes > 0)) {
        const kpick_device_info *device = kpick_device_describe(which->op->device);
        assessment_add_work(&copy->assessed, which->flops, which->bytes, copy->call_ns,
                            ceiling_for(device, which->bytes));
    }
    assessment_warn(&copy->assessed);
    if (made->winner)
        assessment_warn_of_decision(&copy->assessed, made);
}

const kpick_validity *kpick_decision_validity(const kpick_decision *decision)
{
    return decision ? &((const snapshot *)decision)->assessed.validity : NULL;
}

const kpick_warning *kpick_decision_warning(const kpick_decision *decision, size_t index)
{
    const snapshot *copy = (const snapshot *)decision;
    return copy && index < copy->assessed.warning_count ? &copy->assessed.warnings[index] : NULL;
}
