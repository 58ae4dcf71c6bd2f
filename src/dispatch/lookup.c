#include "dispatch/lookup.h"

#include <errno.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/guide.h"
#include "dispatch/index.h"
#include "dispatch/points.h"
#include "dispatch/shape.h"
#include "dispatch/store.h"
#include "support/lock.h"

/* ---- Keeping up with the op ---------------------------------------------------------------- */

/* Candidates for the impls from `from` up to `to`. False for lack of memory. */
static bool gather_newcomers(shape_record *record, uint32_t from, uint32_t to, candidate **first,
                             bool *has_host_impl)
{
    candidate *last = NULL;
    for (const impl *each = record->op->impls; each && each->index < to; each = each->next) {
        if (each->index < from || !impl_supports(record->op, each, record->example))
            continue;
        candidate *made = candidate_create(record, each);
        if (!made)
            return false;
        if (last)
            atomic_init(&last->next, made);
        else
            *first = made;
        last = made;
        *has_host_impl |= each->desc.arch == KPICK_ARCH_CPU;
    }
    return true;
}

/* Takes in new impls, the timing that they and the policy call for, and what the cache has for
 * both. Called and returns with the lock held, but lets go of it meanwhile. */
static bool meet_changes(shape_record *record)
{
    kpick_op *op = record->op;
    uint32_t from = record->impls_seen, to = op->impl_count, news = op->context->news;
    uint32_t count = record->candidate_count, listings = record->listings;
    kpick_policy policy = op->policy;
    timing before = record->method;
    bool has_host_impl = record->has_host_impl, is_undecided = !record->measured.winner;
    bool wants_import =
        listings != record->listings_seen ||
        (news != record->news_seen && !record_is_final(record) && !op->is_collective);
    pthread_mutex_unlock(op->lock);

    candidate *first = NULL;
    cache_decision cached = {0};
    if (from == 0)
        store_refresh(op);
    store_read_rejections(op);
    bool has_memory = gather_newcomers(record, from, to, &first, &has_host_impl);
    timing method = timing_for(op, &policy, has_host_impl);
    bool has_changed = first || !timing_is_same(before, method);
    if (has_memory && (has_changed || wants_import))
        has_memory = store_find(record, count, first, method, is_undecided, &cached);
    uint64_t now_ns = cached.verdict ? op_trigger_time(op) : 0;
    if ((!cached.verdict || cached.change || cached.is_partial) && is_undecided &&
        (to > 1 || op->spaces))
        store_read_model(op);

    pthread_mutex_lock(op->lock);
    /* Else another thread was first. */
    if (has_memory && record->impls_seen == from && record->listings == listings &&
        timing_is_same(record->method, before)) {
        record->impls_seen = to;
        record->news_seen = news;
        record->listings_seen = listings;
        record->stale = true;
        if (has_changed)
            shape_apply(record, (shape_event){EVENT_FIELD_CHANGED, first, .method = method});
        first = NULL;
        for (candidate *each = record->candidates; each; each = each->next)
            if (each->impl->is_known_wrong && !each->has_passed && !each->failure_code)
                shape_apply(record, (shape_event){EVENT_REJECTED, .who = each});
        if (cached.verdict)
            shape_apply(record, (shape_event){EVENT_CACHED, .cached = &cached, .now_ns = now_ns});
    }
    for (candidate *next; first; first = next) {
        next = first->next;
        free(first);
    }
    store_free(&cached);
    return has_memory;
}

/* It changes whenever a shortlist may have. */
static uint32_t shortlist_stamp(const kpick_op *op)
{
    return op->spaces ? op->serial + op->context->news + 1 : 0;
}

static bool is_behind(const shape_record *record)
{
    const kpick_op *op = record->op;
    return record->impls_seen != op->impl_count || record->news_seen != op->context->news ||
           record->listings_seen != record->listings ||
           !timing_is_same(record->method, timing_for(op, &op->policy, record->has_host_impl));
}

/* False for lack of memory. */
static bool review(shape_record *record)
{
    const kpick_op *op = record->op;
    shape_apply(record, (shape_event){.kind = EVENT_REVIEWED});
    if (record->stage == SHAPE_PREDICTED && record->candidate_count > 1)
        guide_predict(record);
    return !op->spaces || (op->forced ? shape_forced(record) : shape_fallback(record)) ||
           points_fill_gap(record, record->example, &(candidate *){NULL});
}

/* Needs the lock, and keeps it only on KPICK_OK. */
static kpick_status catch_up(shape_record *record)
{
    kpick_op *op = record->op;
    if (record->fork_generation != fork_generation()) {
        record->fork_generation = fork_generation();
        shape_apply(record, (shape_event){.kind = EVENT_FORKED});
    }
    bool has_memory = true, has_reviewed = false;
    while (has_memory) {
        uint32_t stamp = shortlist_stamp(op);
        if (record->impls_seen == op->impl_count && record->shortlists_seen != stamp) {
            has_memory = points_follow_shortlists(record);
            record->shortlists_seen = has_memory ? stamp : 0;
        } else if (is_behind(record)) {
            has_memory = meet_changes(record);
        } else if ((record->stale && atomic_exchange(&record->stale, false)) ||
                   record->serial != op->serial ||
                   /* A shape is not refused just because another thread's point is yet to come. */
                   (record->gap_fillers && record->state == SHAPE_UNSERVABLE && !has_reviewed)) {
            has_reviewed = true;
            has_memory = review(record);
        } else {
            return KPICK_OK;
        }
    }
    record->stale = true;
    pthread_mutex_unlock(op->lock);
    return error_no_memory("listing the impls that support a shape");
}

kpick_status record_lock(shape_record *record)
{
    op_report_forcing(record->op);
    pthread_mutex_lock(record->op->lock);
    return catch_up(record);
}

/* ---- Finding ------------------------------------------------------------------------------- */

/* A bucket has a record for each set of impls that supports any of its shapes. */
typedef struct {
    int64_t rounded[KPICK_MAX_RANK];
    uint32_t impl_count;
    impl_set supporters;
} wanted_record;

static void find_supporters(const kpick_op *op, const int64_t *shape, wanted_record *wanted)
{
    wanted->impl_count = op->impl_count;
    if (op->buckets)
        wanted->supporters = (impl_set){0};
    for (const impl *each = op->impls; op->buckets && each && each->index < wanted->impl_count;
         each = each->next)
        if (impl_supports(op, each, shape))
            impl_set_add(&wanted->supporters, each);
}

/* As far as the impls that both have seen can tell. */
static bool may_be_wanted(const shape_record *record, const wanted_record *wanted)
{
    const candidate *next = record->candidates;
    for (const impl *each = record->op->buckets ? record->op->impls : NULL;
         each && each->index < record->impls_seen && each->index < wanted->impl_count;
         each = each->next) {
        while (next && impl_or_space(next->impl)->space)
            next = next->next;
        bool is_candidate = next && next->impl == each;
        if (is_candidate != impl_set_has(&wanted->supporters, each))
            return false;
        next = is_candidate ? next->next : next;
    }
    return true;
}

/* Needs the lock. A shape that is only asked about gets a record for the occasion. */
static kpick_status find_or_make(kpick_op *op, const int64_t *shape, const wanted_record *wanted,
                                 lookup_purpose purpose, shape_record **out)
{
    bool is_asked = purpose == LOOKUP_TO_ASK;
    shape_record *record = index_search(op, wanted->rounded, NULL);
    while (record && !may_be_wanted(record, wanted))
        record = index_search(op, wanted->rounded, record);
    *out = record;
    if (record) {
        record->holds++;
        if (!is_asked)
            index_note_use(record);
        return KPICK_OK;
    }
    if (is_asked && !table_find(&op->records.met, shape, op->rank) &&
        !store_may_have(op, wanted->rounded))
        return KPICK_ERROR_NOT_FOUND;
    record = record_create(op, wanted->rounded, shape);
    if (!record || !(is_asked || index_add(record))) {
        free(record);
        return error_no_memory("meeting a new shape");
    }
    record->prospects.calls = index_tally(op, wanted->rounded);
    *out = record;
    return KPICK_OK;
}

/* Needs the lock. A shape that has nothing to learn is kept at once while there are few, and else
 * when it proves to recur. False for lack of memory. */
static bool keep_and_bind(shape_record *record, const int64_t *shape, lookup_purpose purpose)
{
    enum { KEPT_AT_ONCE = 4096, CALLS_TO_RECUR = 256 };
    kpick_op *op = record->op;
    size_t limit = purpose == LOOKUP_TO_KEEP ? SIZE_MAX : op_max_shapes(op);
    bool is_settled = record->state != SHAPE_PREDICTED && !op->is_collective;
    if (purpose == LOOKUP_TO_KEEP || (is_settled && ++record->prospects.calls >= CALLS_TO_RECUR) ||
        ((is_settled || op->buckets) && op->records.kept_count < KEPT_AT_ONCE))
        index_keep(record, limit);
    if (!record->is_kept || (op->buckets && op->plans.count >= limit && !binding_find(op, shape)))
        return true;
    binding *bound = binding_get(op, shape);
    return bound && binding_attach(bound, record, record->impls_seen);
}

/* Called and returns with the lock held, but lets go of it for the application's code. */
static void note_meeting(shape_record *record, const int64_t *shape, lookup_purpose purpose)
{
    kpick_op *op = record->op;
    bool is_owed = purpose == LOOKUP_TO_KEEP || (record->races && !op->buckets);
    bool is_news = index_list(op, shape, is_owed ? SIZE_MAX : op_max_shapes(op));
    shape_record *evicted = index_evict(op, false);
    if (!evicted && !(is_news && op->context->shape_log))
        return;
    pthread_mutex_unlock(op->lock);
    record_let_go(evicted);
    if (is_news && op->context->shape_log)
        shape_log_add(op->context->shape_log, op->name, shape, op->rank, 0);
    pthread_mutex_lock(op->lock);
}

static kpick_status lock_wanted(kpick_op *op, const int64_t *shape, lookup_purpose purpose,
                                shape_record **out)
{
    wanted_record wanted;
    bucket_round(op, shape, wanted.rounded);
    if (purpose == LOOKUP_TO_KEEP || (purpose == LOOKUP_TO_ASK && !binding_find(op, shape)))
        store_refresh(op);
    for (;;) {
        find_supporters(op, shape, &wanted);
        pthread_mutex_lock(op->lock);
        kpick_status status = find_or_make(op, shape, &wanted, purpose, out);
        if (status != KPICK_OK) {
            pthread_mutex_unlock(op->lock);
            return status;
        }
        if (purpose != LOOKUP_TO_ASK)
            note_meeting(*out, shape, purpose);
        status = catch_up(*out);
        bool is_wanted = status != KPICK_OK || !op->buckets ||
                         ((*out)->impls_seen == wanted.impl_count && may_be_wanted(*out, &wanted));
        if (status != KPICK_OK || (is_wanted && ((*out)->is_indexed || purpose == LOOKUP_TO_ASK)))
            return status;
        lookup_end(*out);
    }
}

kpick_status lookup_record(kpick_op *op, const int64_t *shape, lookup_purpose purpose,
                           shape_record **out)
{
    *out = NULL;
    op_report_forcing(op);
    if (purpose != LOOKUP_TO_ASK && !op->is_used)
        op->is_used = true;
    int error_number = errno;
    kpick_status status = lock_wanted(op, shape, purpose, out);
    errno = error_number;
    if (status == KPICK_OK && purpose == LOOKUP_TO_ASK && !(*out)->is_indexed &&
        !(*out)->measured.winner && !table_find(&op->records.met, shape, op->rank)) {
        pthread_mutex_unlock(op->lock);
        status = KPICK_ERROR_NOT_FOUND;
    }
    /* A call does without its binding, more slowly. */
    if (status == KPICK_OK && purpose != LOOKUP_TO_ASK && !keep_and_bind(*out, shape, purpose) &&
        purpose == LOOKUP_TO_KEEP) {
        pthread_mutex_unlock(op->lock);
        status = error_no_memory("meeting a new shape");
    }
    if (status != KPICK_OK) {
        record_let_go(*out);
        *out = NULL;
    }
    return status;
}

kpick_status lookup_apart(kpick_op *op, const int64_t *shape, shape_record **out)
{
    int64_t rounded[KPICK_MAX_RANK];
    bucket_round(op, shape, rounded);
    *out = record_create(op, rounded, shape);
    kpick_status status = *out ? record_lock(*out) : error_no_memory("meeting a new shape");
    if (status == KPICK_OK)
        pthread_mutex_unlock(op->lock);
    return status;
}

void lookup_end(shape_record *record)
{
    pthread_mutex_unlock(record->op->lock);
    record_let_go(record);
}
