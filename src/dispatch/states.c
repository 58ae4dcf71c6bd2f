#include "dispatch/states.h"

#include "dispatch/index.h"
#include "dispatch/shape.h"

static uint64_t now_if_timed(const kpick_op *op)
{
    return op->context->frozen || op->forced ? 0 : host_clock_now(&op->context->clock);
}

static double since(const kpick_op *op, uint64_t start_ns)
{
    uint64_t now_ns = now_if_timed(op);
    return now_ns > start_ns ? (double)(now_ns - start_ns) : 0;
}

/* Holds are not counted once they cannot matter, so that locked-in calls write no shared memory. */

bool state_hold(candidate *who)
{
    if (!who->impl->desc.release || who->is_pinned)
        return candidate_is_prepared(who);
    if (atomic_fetch_add(&who->users, 1) & STATE_READY)
        return true;
    who->users--;
    return false;
}

void state_let_go(candidate *who)
{
    if (who->impl->desc.release && !who->is_pinned)
        who->users--;
}

run_result state_prepare_and_hold(candidate *who)
{
    if (state_hold(who))
        return (run_result){0};
    const kpick_impl_desc *desc = &who->impl->desc;
    kpick_op *op = who->record->op;
    uint64_t start_ns = now_if_timed(op);
    void *made = NULL;
    int code = impl_prepare(who->impl, record_shape(who->record), &made);
    double prepare_ns = since(op, start_ns);
    if (code != 0)
        return (run_result){
            .code = code,
            .in_prepare = true,
            .status = op->device ? op->device->table->check(op->device, op->device->stream) : 0};

    pthread_mutex_lock(op->lock);
    bool is_first = !candidate_is_prepared(who);
    if (is_first) {
        who->prepared = made;
        who->prepare_ns = prepare_ns;
        who->is_spare = false;
        who->users |= STATE_READY;
        shape_apply(who->record, (shape_event){.kind = EVENT_PREPARED});
    }
    if (who->impl->point && who->record->tuners == 0)
        op->live_builds_ns[op->live_builds++ % 2] = prepare_ns;
    state_hold(who);
    /* The ranks would not release it together, and it may be theirs in common. */
    if (op->is_collective && desc->release)
        who->is_pinned = index_keep(who->record, SIZE_MAX);
    pthread_mutex_unlock(op->lock);
    if (!is_first && desc->release)
        desc->release(made, desc->user);
    return (run_result){0};
}

double state_prepare_ns(const candidate *who)
{
    pthread_mutex_lock(who->record->op->lock);
    double prepare_ns = who->prepare_ns;
    pthread_mutex_unlock(who->record->op->lock);
    return prepare_ns;
}

/* Such a plan cannot prepare a state again, so the best few stay for it to fall back on. */
static bool is_kept_for_serve_only(const candidate *who)
{
    enum { FALLBACKS = 4 };
    uint32_t better = 0;
    for (const candidate *each = who->record->candidates; each && who->record->has_serve_only;
         each = each->next)
        better += candidate_is_prepared(each) && each->preference < who->preference;
    return who->record->has_serve_only && better < FALLBACKS;
}

static _Thread_local release_witness witness;

release_witness states_set_witness(release_witness next)
{
    release_witness before = witness;
    witness = next;
    return before;
}

void states_release_spare(shape_record *record)
{
    kpick_op *op = record->op;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (!each->is_spare || !each->impl->desc.release || each->users != STATE_READY)
            continue;
        pthread_mutex_lock(op->lock);
        void *state = each->prepared;
        bool is_free = each->is_spare && !each->is_pinned && !is_kept_for_serve_only(each) &&
                       atomic_compare_exchange_strong(&each->users, &(unsigned){STATE_READY}, 0);
        pthread_mutex_unlock(op->lock);
        if (!is_free)
            continue;
        if (witness.record == record)
            witness.tell(each->impl->desc.name, witness.user);
        uint64_t start_ns = now_if_timed(op);
        each->impl->desc.release(state, each->impl->desc.user);
        double release_ns = since(op, start_ns);
        pthread_mutex_lock(op->lock);
        each->release_ns = release_ns;
        pthread_mutex_unlock(op->lock);
    }
}

bool state_pin(candidate *who, size_t most_kept)
{
    kpick_op *op = who->record->op;
    pthread_mutex_lock(op->lock);
    bool is_kept = index_keep(who->record, most_kept ? most_kept : op_max_shapes(op));
    if (is_kept)
        who->is_pinned = true;
    pthread_mutex_unlock(op->lock);
    return is_kept;
}
