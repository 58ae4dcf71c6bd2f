#include "dispatch/points.h"

#include <math.h>

#include "dispatch/shape.h"

impl *points_find_named(kpick_op *op, const char *name)
{
    impl *found = op_impl_named(op, name);
    for (const impl *each = first_space(op->impls); each && !found; each = first_space(each->next))
        found = op->spaces->find_named(op, each, name);
    return found;
}

candidate *points_hold_place(shape_record *record, const impl *which)
{
    candidate *held = record_candidate_for(record, which);
    if (held)
        return held;
    held = candidate_create(record, which);
    if (held)
        shape_apply(record, (shape_event){EVENT_JOINED, .who = held});
    return held;
}

bool points_are_excluded(const shape_record *record, const impl *space)
{
    const candidate *place = record_candidate_for(record, space);
    return place && place->is_out_for_good;
}

static size_t place_in(const shortlist *list, const impl *point)
{
    size_t place = 0;
    while (place < list->count && list->rows[place].point != point)
        place++;
    return place;
}

/* A neighbour's news is not worth a new race unless it has another best point. */
static bool is_news(const shape_record *record, const impl *space, const shortlist *list)
{
    if (!list->is_own) {
        const candidate *best =
            list->count ? record_candidate_for(record, list->rows->point) : NULL;
        return list->count > 0 && (!best || best->is_retired);
    }
    size_t listed = 0;
    for (const candidate *each = record->candidates; each; each = each->next) {
        if (each->impl->family != space || each->is_retired)
            continue;
        if (place_in(list, each->impl) == list->count)
            return true;
        listed++;
    }
    return listed != list->count;
}

static bool follow_shortlist(shape_record *record, const impl *space, const shortlist *list)
{
    for (candidate *each = record->candidates; each; each = each->next)
        each->is_searched |= list->is_own && each->impl->family == space;
    if (!is_news(record, space, list))
        return true;
    for (size_t i = 0; i < list->count; i++)
        if (!points_hold_place(record, list->rows[i].point))
            return false;
    for (candidate *each = record->candidates; each; each = each->next) {
        size_t place = place_in(list, each->impl);
        if (each->impl->family != space)
            continue;
        if (place < list->count) {
            each->place = (uint8_t)place;
            each->is_searched = list->is_own;
            each->listed_ns = (float)list->rows[place].cost_ns;
            each->prepare_ns = list->rows[place].build_ns;
        }
        shape_apply(record,
                    (shape_event){place < list->count ? EVENT_LISTED : EVENT_RETIRED, .who = each});
    }
    return true;
}

bool points_follow_shortlists(shape_record *record)
{
    kpick_op *op = record->op;
    bool has_memory = true;
    for (const impl *each = first_space(op->impls); each && has_memory;
         each = first_space(each->next)) {
        shortlist list = {.is_own = points_are_excluded(record, each)};
        uint32_t serial = op->serial;
        pthread_mutex_unlock(op->lock);
        has_memory = list.is_own || op->spaces->list(record, each, &list);
        pthread_mutex_lock(op->lock);
        /* Else the list may be old, and the caller will be back. */
        if (has_memory && serial == op->serial)
            has_memory = follow_shortlist(record, each, &list);
    }

    const impl *forced = op->forced;
    if (!has_memory || !forced || !forced->family)
        return has_memory;
    pthread_mutex_unlock(op->lock);
    bool is_allowed = impl_supports(op, forced, record->example);
    pthread_mutex_lock(op->lock);
    return !is_allowed || points_hold_place(record, forced);
}

/* What a new point must be known to beat: 0 if none is wanted, and infinity if any will do. Hold no
 * lock. */
static double time_to_beat_ns(const shape_record *record, const int64_t *shape)
{
    /* So that arguments which make every point fail do not have them all built. */
    enum { MOST_POINTS = 48 };
    const impl *forced = record->op->forced;
    size_t points = 0;
    double least_ns = HUGE_VAL;
    for (const candidate *each = record->candidates; each; each = each->next) {
        points += each->impl->family != NULL;
        if (each->failure_code || (forced && each->impl->family != forced) ||
            !impl_supports(record->op, each->impl, shape))
            continue;
        if (each->impl->family)
            return 0;
        pthread_mutex_lock(record->op->lock);
        least_ns = fmin(least_ns, each->report.estimate_ns);
        pthread_mutex_unlock(record->op->lock);
    }
    return points < MOST_POINTS ? least_ns : 0;
}

bool points_fill_gap(shape_record *record, const int64_t *shape, candidate **out)
{
    kpick_op *op = record->op;
    const impl *point = NULL;
    bool has_memory = true;
    record->gap_fillers++;
    for (const impl *each = first_space(op->impls); each && has_memory && !point;
         each = first_space(each->next)) {
        if ((op->forced && each != op->forced) || points_are_excluded(record, each))
            continue;
        pthread_mutex_unlock(op->lock);
        double under_ns = time_to_beat_ns(record, shape);
        has_memory =
            under_ns == 0 || op->spaces->find_another(record, each, shape, under_ns, &point);
        pthread_mutex_lock(op->lock);
    }
    record->gap_fillers--;
    *out = point ? points_hold_place(record, point) : NULL;
    if (!*out)
        return has_memory && !point;
    (*out)->place = MOST_FINALISTS;
    shape_apply(record, (shape_event){EVENT_LISTED, .who = *out});
    return true;
}

/* A shape's best point is built for it at once, until builds have shown that they stay dear. Then
 * it waits until the shape has cost as much. The others wait until that is twenty times. */
bool points_can_afford(const candidate *who)
{
    enum { BUILDS_ON_TRUST = 8 };
    const shape_record *record = who->record;
    const kpick_op *op = record->op;
    if (!who->impl->family || candidate_is_prepared(who) || op->is_collective)
        return true;
    double spent_ns = record->prospects.spent_ns + (double)who->listed_ns;
    double rebuild_ns = fmin(op->live_builds_ns[0], op->live_builds_ns[1]);
    if (!candidate_leads(who))
        return 20 * (op->live_builds < 2 ? who->prepare_ns : rebuild_ns) <= spent_ns;
    const candidate *plain = record->candidates;
    while (plain && (plain->impl->family || !candidate_is_usable(plain)))
        plain = plain->next;
    return !plain || who->is_searched || op->live_builds < BUILDS_ON_TRUST ||
           rebuild_ns <= spent_ns;
}
