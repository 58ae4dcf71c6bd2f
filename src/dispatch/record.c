/* Making records, and keeping them up to date with their op's impls and policy. */
#include "dispatch/record.h"

#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/cached.h"
#include "dispatch/lineup.h"
#include "dispatch/neighbours.h"
#include "dispatch/prepare.h"
#include "dispatch/story.h"
#include "support/lock.h"

shape_record *record_create(kpick_op *op, bucket *home, const int64_t *example)
{
    shape_record *record = calloc(1, sizeof *record + op->rank * sizeof *example);
    if (!record)
        return NULL;
    for (size_t i = 0; i < op->rank; i++)
        record->example[i] = example[i];
    record->op = op;
    record->bucket = home;
    record->fork_generation = fork_generation();
    record->policy_serial = op->policy_serial;
    record->stale = true;
    record->older = home->records;
    home->records = record;
    return record;
}

const int64_t *record_shape(const shape_record *record)
{
    return record->op->rank ? record->bucket->shape : NULL;
}

static void free_candidates(candidate *first)
{
    for (candidate *each = first, *next; each; each = next) {
        next = each->next;
        release_candidate(each);
        free(each->watched);
        free(each->why);
        free(each);
    }
}

void record_destroy(shape_record *record)
{
    free_candidates(record->candidates);
    lineup_destroy(record->live);
    story_forget(record);
    free(record);
}

void record_mark_stale(shape_record *record)
{
    record->stale = true;
    record->locked_in = NULL;
    for (binding *each = record->bucket->bindings; each; each = each->next_in_bucket)
        if (each->record == record)
            binding_unpublish(each);
    /* Again: a thread that holds the lock may have seen the first, and published in between. */
    record->stale = true;
}

void records_mark_stale(kpick_op *op)
{
    for (const bucket *each = op->newest_bucket; each; each = each->older)
        for (shape_record *record = each->records; record; record = record->older) {
            record->is_agreed = false;
            record_mark_stale(record);
        }
}

/* Candidates for impls that the record has not seen, the timing that they and the policy call for,
 * and what the cache has for both. They are gathered with no lock, because that runs the
 * application's `supports` and log. */
typedef struct {
    uint32_t from, to; /* impls' indexes */
    uint32_t earlier_count;
    uint32_t imports;
    bool wants_import; /* there has been one, and the record has no final verdict */
    kpick_policy policy;
    bool has_host_impl;
    timing method;
    candidate *first;
    uint32_t count;
    cached_ranking cached;
    uint64_t now_ns;
} newcomers;

static candidate *create_candidate(shape_record *record, const impl *supporter)
{
    candidate *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->direct.target = impl_target(supporter, NULL);
    made->direct.runner = made;
    made->record = record;
    made->impl = supporter;
    made->is_prepared = !supporter->desc.prepare;
    made->is_unchecked = record->op->check && supporter != record->op->check->reference;
    made->state = made->is_unchecked ? KPICK_STATE_UNCHECKED : KPICK_STATE_UNTRIED;
    candidate_set_preference(made, 0);
    return made;
}

const char *timing_clock_name(timing method)
{
    return method.clock == TIMED_ON_HOST     ? "wall"
           : method.clock == TIMED_BY_EVENTS ? "events"
                                             : "synchronised wall";
}

timing timing_for(const kpick_op *op, const kpick_policy *policy, bool has_host_impl)
{
    if (!op->device)
        return (timing){TIMED_ON_HOST, policy->flags & KPICK_POLICY_FLUSH_CACHES};
    bool by_wall = has_host_impl || op->is_collective || policy->clock == KPICK_CLOCK_WALL ||
                   op->device->info.event_resolution_ns == 0;
    return (timing){by_wall ? TIMED_BY_SYNCHRONISED_WALL : TIMED_BY_EVENTS,
                    policy->flags & KPICK_POLICY_FLUSH_CACHES};
}

static bool is_same_timing(timing a, timing b)
{
    return a.clock == b.clock && a.flushes == b.flushes;
}

static bool gather_newcomers(shape_record *record, newcomers *found)
{
    const int64_t *example = record->op->rank ? record->example : NULL;
    candidate *last = NULL;
    for (const impl *each = record->op->impls; each && each->index < found->to; each = each->next) {
        if (each->index < found->from || !impl_supports(record->op, each, example))
            continue;
        candidate *made = create_candidate(record, each);
        if (!made)
            return false;
        if (last)
            last->next = made;
        else
            found->first = made;
        last = made;
        found->count++;
        found->has_host_impl |= each->desc.arch == KPICK_ARCH_CPU;
    }
    timing before = found->method;
    found->method = timing_for(record->op, &found->policy, found->has_host_impl);
    if (!found->first && is_same_timing(before, found->method) && !found->wants_import)
        return true;
    if (!cached_find(record, found->earlier_count, found->first, found->count, found->method,
                     &found->cached))
        return false;
    if (found->cached.verdict != KPICK_UNDECIDED)
        found->now_ns = op_trigger_time(record->op);
    return true;
}

static void admit_newcomers(shape_record *record, newcomers *found)
{
    bool is_new = record->candidate_count == 0;
    bool is_cached = found->cached.verdict != KPICK_UNDECIDED;
    record->impls_seen = found->to;
    record->imports_seen = found->imports;
    if (!found->first && is_same_timing(record->method, found->method) && !is_cached)
        return;
    record->has_host_impl = found->has_host_impl;
    record->method = found->method;
    _Atomic(candidate *) *end = &record->candidates;
    while (*end)
        end = &atomic_load(end)->next;
    *end = found->first;
    found->first = NULL;
    record->candidate_count += found->count;
    record_forget(record);
    record->stale = true;
    if (is_cached)
        record_decide(record, cached_apply(record, &found->cached), found->now_ns);
    else if (is_new && record->candidate_count > 1 && !record->op->context->frozen)
        record->best_guess = record_candidate_for(record, neighbours_guess(record));
}

/* Called and returns with the lock held, but lets go of it meanwhile. */
static bool meet_new_impls(shape_record *record)
{
    kpick_op *op = record->op;
    newcomers found = {
        .from = record->impls_seen,
        .to = op->impl_count,
        .earlier_count = record->candidate_count,
        .imports = op->context->imports,
        .policy = op->policy,
        .has_host_impl = record->has_host_impl,
        .method = record->method,
        .cached.may_be_provisional = !record->measured.winner,
    };
    found.wants_import =
        found.imports != record->imports_seen && !record_is_final(record) && !op->is_collective;
    timing before = record->method;
    pthread_mutex_unlock(op->lock);
    bool has_memory = gather_newcomers(record, &found);
    pthread_mutex_lock(op->lock);

    bool another_thread_was_first =
        record->impls_seen != found.from || !is_same_timing(record->method, before);
    if (has_memory && !another_thread_was_first)
        admit_newcomers(record, &found);
    free_candidates(found.first);
    cached_free(&found.cached);
    return has_memory;
}

static void drop_failed_candidates(shape_record *record)
{
    for (candidate *each = record->candidates; each; each = each->next)
        if (each->failure_code && each->state != KPICK_STATE_FAILED &&
            each->state != KPICK_STATE_REJECTED)
            candidate_exclude(each, KPICK_STATE_FAILED, NULL);
}

static void follow_policy(shape_record *record)
{
    const kpick_op *op = record->op;
    if (record->policy_serial == op->policy_serial)
        return;
    record->policy_serial = op->policy_serial;
    record_cancel_race(record);
    record_arm_triggers(record, op->policy_set_ns);
}

kpick_status record_lock(shape_record *record)
{
    kpick_op *op = record->op;
    if (record->stale)
        op_report_forcing(op);

    pthread_mutex_lock(op->lock);
    if (record->fork_generation != fork_generation()) {
        record->fork_generation = fork_generation();
        record->tuners = 0;
        if (record->live && lineup_has_trials_out(record->live))
            record_cancel_race(record);
    }
    while (record->impls_seen != op->impl_count || record->imports_seen != op->context->imports ||
           !is_same_timing(record->method, timing_for(op, &op->policy, record->has_host_impl))) {
        if (!meet_new_impls(record)) {
            pthread_mutex_unlock(op->lock);
            return error_no_memory("listing the impls that support a shape");
        }
    }
    follow_policy(record);
    if (atomic_exchange(&record->stale, false)) {
        record->bindings_are_current = false;
        drop_failed_candidates(record);
        record_publish(record);
    }
    return KPICK_OK;
}

kpick_status record_reopen(shape_record *record)
{
    if (record->op->context->frozen)
        return KPICK_OK;
    kpick_status status = record_lock(record);
    if (status != KPICK_OK)
        return status;
    for (candidate *each = record->candidates; each; each = each->next)
        candidate_readmit(each);
    record->is_agreed = false;
    record_forget(record);
    record_publish(record);
    pthread_mutex_unlock(record->op->lock);
    return KPICK_OK;
}
