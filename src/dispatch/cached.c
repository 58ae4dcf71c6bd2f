#include "dispatch/cached.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/bucket.h"
#include "dispatch/story.h"
#include "support/text.h"

typedef struct {
    char device[2 * KPICK_MAX_NAME + 32];
    char clock[96];
} key_text;

/* The host counts wherever its time is in the samples. */
static cache_decision key_for(const shape_record *record, timing method, cache_impl *impls,
                              size_t count, key_text *text)
{
    const kpick_op *op = record->op;
    if (op->device)
        snprintf(text->device, sizeof text->device, "%s: %s%s%s",
                 kpick_arch_name(op->device->info.arch), op->device->info.identity,
                 method.clock == TIMED_BY_EVENTS ? "" : "; host: ",
                 method.clock == TIMED_BY_EVENTS ? "" : op->context->cpu);
    snprintf(text->clock, sizeof text->clock, "%s%s", timing_clock_name(method),
             method.flushes ? ", caches flushed" : "");
    if (op->is_collective)
        snprintf(text->clock + strlen(text->clock), sizeof text->clock / 2,
                 ", slowest of %" PRIu64 " ranks", op->agreement.ranks);
    return (cache_decision){
        .op = op->name,
        .shape = record->bucket->shape,
        .rank = op->rank,
        .device = op->device ? text->device : op->context->cpu,
        .clock = text->clock,
        .tag = op->context->cache_tag,
        .is_bucket = op->buckets != NULL,
        .check = op->check ? op->check->cache_key : NULL,
        .impls = impls,
        .impl_count = count,
    };
}

static void name_impls(cache_impl *impls, const candidate *each, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++, each = each->next) {
        impls[i].name = each->impl->desc.name;
        impls[i].version = each->impl->desc.version;
    }
}

/* The ranks of a collective op take from the cache only what all of them can agree is final. */
static bool caches_provisional(const kpick_op *op)
{
    return op->context->caches_provisional && !op->is_collective;
}

bool cached_find(const shape_record *record, uint32_t count, const candidate *newcomers,
                 uint32_t new_count, timing method, cached_ranking *out)
{
    cache *store = record->op->context->cache;
    uint32_t total = count + new_count;
    if (!store || total < 2)
        return true;
    out->impls = calloc(total, sizeof *out->impls);
    if (!out->impls)
        return false;
    out->count = total;
    name_impls(out->impls, record->candidates, count);
    name_impls(out->impls + count, newcomers, new_count);
    key_text text;
    cache_decision wanted = key_for(record, method, out->impls, total, &text);
    bool found = cache_find(store, &wanted);
    if (!found && out->may_be_provisional && caches_provisional(record->op)) {
        wanted.verdict = KPICK_PROVISIONAL;
        found = cache_find(store, &wanted);
    }
    if (found)
        out->verdict = wanted.verdict;
    return true;
}

shape_decision cached_apply(shape_record *record, const cached_ranking *found)
{
    shape_decision made = {.verdict = found->verdict, .source = KPICK_SOURCE_CACHED};
    const cache_impl *stored = found->impls;
    for (candidate *each = record->candidates; each; each = each->next, stored++) {
        each->state = stored->state;
        each->report =
            (entrant_report){.estimate_ns = stored->estimate_ns, .samples = stored->samples};
        if (candidate_is_usable(each))
            each->is_unchecked = false;
        else if (!each->failure_code)
            each->failure_code = NO_FAILURE_CODE;
        if (stored->why)
            candidate_set_why(each, stored->why);
        candidate_set_preference(each, stored->place + 1.0);
        if (stored->state == KPICK_STATE_WINNER)
            made.winner = each;
    }
    story_forget(record);
    return made;
}

void cached_free(cached_ranking *found)
{
    for (uint32_t i = 0; i < found->count; i++)
        free(found->impls[i].why);
    free(found->impls);
}

static void describe_outcome(const shape_record *record, cache_impl *impls)
{
    for (const candidate *each = record->candidates; each; each = each->next, impls++) {
        impls->state = each->state;
        impls->why = each->why ? strdup(each->why) : NULL;
        impls->samples = each->report.samples;
        impls->estimate_ns = each->report.estimate_ns;
        for (const candidate *other = record->candidates; other; other = other->next)
            impls->place += other->preference < each->preference;
    }
}

void cached_store(shape_record *record)
{
    const kpick_context *context = record->op->context;
    pthread_mutex_lock(record->op->lock);
    shape_decision made = record->measured;
    timing method = record->method;
    uint32_t count = record->candidate_count;
    bool is_stored = made.source == KPICK_SOURCE_RACED &&
                     (made.verdict != KPICK_PROVISIONAL ||
                      (caches_provisional(record->op) && !record_has_unchecked(record)));
    cache_impl *impls = is_stored ? calloc(count, sizeof *impls) : NULL;
    if (impls) {
        name_impls(impls, record->candidates, count);
        describe_outcome(record, impls);
    }
    pthread_mutex_unlock(record->op->lock);

    if (impls) {
        key_text text;
        cache_decision stored = key_for(record, method, impls, count, &text);
        stored.verdict = made.verdict;
        cache_put(context->cache, &stored);
    } else if (is_stored) {
        log_message(&context->log, KPICK_LOG_WARNING, "%s %s: no memory to cache the decision",
                    RECORD_LABEL(record));
    }
    cached_free(&(cached_ranking){.impls = impls, .count = impls ? count : 0});
}
