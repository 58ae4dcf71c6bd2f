/* Making records, and keeping them up to date with their op's impls and policy. */
#include "dispatch/record.h"

#include <stdlib.h>

#include "dispatch/cached.h"
#include "dispatch/lineup.h"
#include "dispatch/live.h"
#include "support/error.h"
#include "support/lock.h"

enum { CACHE_LINE = 64 };

static size_t round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

static shape_record *create_record(kpick_op *op, const int64_t *shape)
{
    shape_record *record = calloc(1, sizeof *record);
    size_t plan_size = round_up(sizeof(kpick_plan) + op->rank * sizeof *shape, 16);
    kpick_plan *plan = aligned_alloc(CACHE_LINE, round_up(plan_size + sizeof(route), CACHE_LINE));
    if (!record || !plan) {
        free(record);
        free(plan);
        return NULL;
    }
    for (size_t i = 0; i < op->rank; i++)
        plan->shape[i] = shape[i];
    plan->record = record;
    record->op = op;
    record->plan = plan;
    record->beside_plan = memset((char *)plan + plan_size, 0, sizeof(route));
    record->entry.target = (kpick_target){.run = live_enter, .launch.user = record};
    record->fork_generation = fork_generation();
    record->policy_serial = op->policy_serial;
    record_mark_stale(record);
    return record;
}

static void free_candidates(candidate *first)
{
    for (candidate *each = first, *next; each; each = next) {
        next = each->next;
        free(each->watched);
        free(each);
    }
}

void record_destroy(shape_record *record)
{
    free_candidates(record->candidates);
    lineup_destroy(record->live);
    free(record->history);
    free(record->serve_only);
    free(record->plan);
    free(record);
}

kpick_status record_get(kpick_op *op, const int64_t *shape, shape_record **out)
{
    pthread_mutex_lock(op->lock);
    kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    shape_record *record = plan ? plan->record : create_record(op, shape);
    if (!plan && record && !table_insert(&op->plans, record->plan, op->rank)) {
        record_destroy(record);
        record = NULL;
    }
    op_update_fullness(op);
    pthread_mutex_unlock(op->lock);
    *out = record;
    return record ? KPICK_OK : error_no_memory("meeting a new shape");
}

shape_record *record_at(kpick_op *op, size_t index)
{
    pthread_mutex_lock(op->lock);
    shape_record *record = index < op->plans.count ? op->plans.in_order[index]->record : NULL;
    pthread_mutex_unlock(op->lock);
    return record;
}

void record_mark_stale(shape_record *record)
{
    record->stale = true;
    record->locked_in = NULL;
    record->plan->ready = &record->entry.target;
    /* Again: a thread that holds the lock may have seen the first, and published in between. */
    record->stale = true;
}

void records_mark_stale(kpick_op *op)
{
    for (size_t i = 0; i < op->plans.count; i++)
        record_mark_stale(op->plans.in_order[i]->record);
}

/* Candidates for impls that the record has not seen, the timing that they and the policy call for,
 * and what the cache has for both. They are gathered with no lock, because that runs the
 * application's `supports` and log. */
typedef struct {
    uint32_t from, to; /* impls' indexes */
    uint32_t earlier_count;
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
    made->direct.target = impl_target(supporter, record_shape(record));
    made->direct.runner = made;
    made->record = record;
    made->impl = supporter;
    candidate_set_preference(made, 0);
    return made;
}

const char *timing_clock_name(timing method)
{
    return method.clock == TIMED_ON_HOST     ? "wall"
           : method.clock == TIMED_BY_EVENTS ? "events"
                                             : "synchronised wall";
}

static timing timing_for(const kpick_op *op, const kpick_policy *policy, bool has_host_impl)
{
    if (!op->device)
        return (timing){TIMED_ON_HOST, false};
    bool by_wall = has_host_impl || policy->clock == KPICK_CLOCK_WALL ||
                   op->device->info.event_resolution_ns == 0;
    return (timing){by_wall ? TIMED_BY_SYNCHRONISED_WALL : TIMED_BY_EVENTS,
                    policy->flags & KPICK_POLICY_FLUSH_L2};
}

static bool is_same_timing(timing a, timing b)
{
    return a.clock == b.clock && a.flushes == b.flushes;
}

static bool gather_newcomers(shape_record *record, newcomers *found)
{
    candidate *last = NULL;
    for (const impl *each = record->op->impls; each && each->index < found->to; each = each->next) {
        if (each->index < found->from || !impl_supports(record->op, each, record_shape(record)))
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
    if (!found->first && is_same_timing(before, found->method))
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
    record->impls_seen = found->to;
    if (!found->first && is_same_timing(record->method, found->method))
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
    if (found->cached.verdict != KPICK_UNDECIDED)
        record_decide(record, cached_apply(record, &found->cached), found->now_ns);
}

/* Called and returns with the lock held, but lets go of it meanwhile. */
static bool meet_new_impls(shape_record *record)
{
    kpick_op *op = record->op;
    newcomers found = {
        .from = record->impls_seen,
        .to = op->impl_count,
        .earlier_count = record->candidate_count,
        .policy = op->policy,
        .has_host_impl = record->has_host_impl,
        .method = record->method,
    };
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
    for (candidate *each = record->candidates; each; each = each->next) {
        if (!each->failure_code || each->state == KPICK_STATE_FAILED)
            continue;
        each->state = KPICK_STATE_FAILED;
        candidate_set_preference(each, 0);
        if (record->measured.winner == each)
            record_forget(record);
        else if (record->live)
            lineup_withdraw(record->live, each);
    }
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
    while (record->impls_seen != op->impl_count ||
           !is_same_timing(record->method, timing_for(op, &op->policy, record->has_host_impl))) {
        if (!meet_new_impls(record)) {
            pthread_mutex_unlock(op->lock);
            return error_no_memory("listing the impls that support a shape");
        }
    }
    follow_policy(record);
    if (atomic_exchange(&record->stale, false)) {
        drop_failed_candidates(record);
        record_publish(record);
    }
    return KPICK_OK;
}

void records_refresh_held(kpick_op *op)
{
    shape_record *record;
    /* One that lacks memory stays stale, and its next ordinary call tries again. */
    for (size_t i = 0; (record = record_at(op, i)); i++)
        if (record->holds > 0 && record_lock(record) == KPICK_OK)
            pthread_mutex_unlock(op->lock);
}

kpick_status record_reopen(shape_record *record)
{
    if (record->op->context->frozen)
        return KPICK_OK;
    kpick_status status = record_lock(record);
    if (status != KPICK_OK)
        return status;
    for (candidate *each = record->candidates; each; each = each->next) {
        each->failure_code = 0;
        each->surcharge_ns = 0;
        each->state = KPICK_STATE_UNTRIED;
        candidate_set_preference(each, each->report.estimate_ns);
    }
    record_forget(record);
    record_publish(record);
    pthread_mutex_unlock(record->op->lock);
    return KPICK_OK;
}
