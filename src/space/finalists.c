#include "space/finalists.h"

#include <math.h>

#include "dispatch/lookup.h"
#include "dispatch/plan.h"
#include "dispatch/shape.h"
#include "space/logbook.h"

enum { PLACES = MOST_FINALISTS + 1 };

candidate *built_add(built_points *built, shape_record *record, const impl *listed,
                     const int64_t *point)
{
    size_t place = 0;
    while (place < PLACES - 1 && built->places[place].who)
        place++;
    impl *made = point_create(listed, point);
    candidate *who = made ? candidate_create(record, made) : NULL;
    if (!who) {
        free(made);
        return NULL;
    }
    /* A state may point at its values, which must then last as long as the op's. */
    pthread_mutex_lock(record->op->lock);
    const impl *known = point_find(record->op, listed, point);
    pthread_mutex_unlock(record->op->lock);
    made->point = known ? known->point : made->point;
    built->places[place].who = who;
    built->places[place].point = made;
    return who;
}

static bool is_finalist(const search_log *log, const int64_t *point)
{
    for (size_t i = 0; log && i < log->finalist_count; i++)
        if (memcmp(search_log_point(log, log->finalists[i]), point, log->rank * sizeof *point) == 0)
            return true;
    return false;
}

void built_release(built_points *built, const search_log *log)
{
    for (size_t i = 0; i < PLACES; i++) {
        candidate *who = built->places[i].who;
        if (!who || is_finalist(log, who->impl->point))
            continue;
        const kpick_impl_desc *desc = &who->impl->desc;
        /* Work that timed out may still be using it. */
        bool is_in_use = who->is_pinned && !who->record->op->is_collective;
        built->places[i].who = NULL;
        if (candidate_is_prepared(who) && desc->release && !is_in_use)
            desc->release(who->prepared, desc->user);
        free(built->places[i].point);
        free(who);
    }
}

void finalists_choose(search_log *log)
{
    const double most_behind = 3;
    const point_result *results = log->results;
    uint32_t best[MOST_FINALISTS + 1];
    size_t count = 0;
    for (uint32_t row = 0; row < log->count; row++) {
        if (results[row].outcome != POINT_TIMED)
            continue;
        size_t at = count;
        for (; at > 0 && results[row].cost_ns < results[best[at - 1]].cost_ns; at--)
            best[at] = best[at - 1];
        best[at] = row;
        count += count < MOST_FINALISTS;
    }
    while (count > 0 && results[best[count - 1]].cost_ns > most_behind * results[*best].cost_ns)
        count--;
    memcpy(log->finalists, best, count * sizeof *best);
    log->finalist_count = count;
}

bool finalists_note_losses(const shape_record *record, const impl *listed, double most_charge_ns,
                           search_log *log)
{
    bool has_memory = true;
    pthread_mutex_lock(record->op->lock);
    for (const candidate *each = record->candidates; each && has_memory; each = each->next) {
        if (each->impl->family != listed || !candidate_is_out_for_good(each))
            continue;
        point_result lost = {each->state == KPICK_STATE_REJECTED ? POINT_WRONG : POINT_CRASHED,
                             .build_ns = each->prepare_ns};
        size_t row = search_log_find(log, each->impl->point);
        if (row == log->count) {
            has_memory = search_log_add(log, each->impl->point, lost);
            log->spent_ns += fmin(lost.build_ns, most_charge_ns);
            log->is_resuming = false;
        } else if (log->results[row].outcome == POINT_TIMED) {
            lost.cost_ns = lost.outcome == POINT_CRASHED ? log->results[row].cost_ns : 0;
            log->results[row] = lost;
        }
    }
    pthread_mutex_unlock(record->op->lock);
    return has_memory;
}

/* Needs the lock. */
static void hand_over(shape_record *record, const impl *listed, candidate *built)
{
    const impl *known = point_find(record->op, listed, built->impl->point);
    candidate *heir = record_candidate_for(record, known);
    if (!heir || known->point != built->impl->point || candidate_is_prepared(heir) ||
        !candidate_is_prepared(built) || built->is_pinned)
        return;
    heir->prepared = built->prepared;
    heir->users |= STATE_READY;
    built->users = 0;
    shape_apply(record, (shape_event){.kind = EVENT_PREPARED});
}

kpick_status finalists_promote(shape_record *record, const impl *listed, built_points *built)
{
    kpick_op *op = record->op;
    pthread_mutex_lock(op->lock);
    for (size_t i = 0; i < PLACES; i++)
        if (built->places[i].who && point_enlist(op, built->places[i].point))
            built->places[i].point = NULL;
    plans_follow_change(op);
    if (points_are_full(op))
        return error_set(KPICK_ERROR_LIMIT, "the op \"%s\" is at the limit of %d finalists",
                         op->name, KPICK_MAX_IMPLS - 1);
    kpick_status status = record_lock(record);
    if (status != KPICK_OK)
        return status;
    for (size_t i = 0; i < PLACES; i++)
        if (built->places[i].who)
            hand_over(record, listed, built->places[i].who);
    pthread_mutex_unlock(op->lock);
    return KPICK_OK;
}

/* Points that crashed in the search itself stay out: there may be dozens, and no isolation now. */
void finalists_readmit(const shape_record *record, const impl *listed)
{
    kpick_op *op = record->op;
    search_log copy = {0};
    logbook_lock(op, listed);
    const search_log *log = logbook_find(op, listed, record->shape);
    bool has_copy = log && search_log_copy(&copy, log), has_changed = false;
    pthread_mutex_unlock(op->lock);
    for (size_t row = 0; has_copy && row < copy.count; row++)
        if (copy.results[row].outcome == POINT_CRASHED && copy.results[row].cost_ns > 0) {
            copy.results[row].outcome = POINT_TIMED;
            has_changed = true;
        }
    if (has_changed) {
        finalists_choose(&copy);
        logbook_put(op, listed, record->shape, &copy);
    }
    search_log_clear(&copy);
}

/* So that neighbours start from the one that won. */
void finalists_note_winner(const shape_record *record, const impl *listed)
{
    kpick_op *op = record->op;
    search_log copy = {0};
    pthread_mutex_lock(op->lock);
    const candidate *winner = record->measured.winner;
    const search_log *log =
        winner && winner->impl->family == listed ? logbook_find(op, listed, record->shape) : NULL;
    size_t row = log ? search_log_find(log, winner->impl->point) : 0, place = 0;
    while (log && place < log->finalist_count && log->finalists[place] != row)
        place++;
    bool has_moved = log && place > 0 && place < log->finalist_count && search_log_copy(&copy, log);
    pthread_mutex_unlock(op->lock);
    if (has_moved) {
        memmove(copy.finalists + 1, copy.finalists, place * sizeof *copy.finalists);
        copy.finalists[0] = (uint32_t)row;
        logbook_put(op, listed, record->shape, &copy);
    }
    search_log_clear(&copy);
}
