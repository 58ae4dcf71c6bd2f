#include "space/shortlist.h"

#include <math.h>

#include "space/logbook.h"

static double distance(const int64_t *a, const int64_t *b, size_t rank)
{
    double sum = 0;
    for (size_t i = 0; i < rank; i++)
        sum += fabs(asinh((double)a[i]) - asinh((double)b[i]));
    return sum;
}

/* Ties go by the shapes, so that the order in which they were searched does not matter. */
static bool is_nearer(const shape_record *record, const shape_search *a, const shape_search *b)
{
    double lead = distance(record->shape, b->shape, record->op->rank) -
                  distance(record->shape, a->shape, record->op->rank);
    return lead != 0 ? lead > 0 : memcmp(a->shape, b->shape, sizeof a->shape) < 0;
}

/* Needs the lock. Gives their count. */
static size_t find_nearest(const shape_record *record, const space *family,
                           const shape_search **nearest)
{
    size_t count = 0;
    for (size_t i = 0; i < family->search_count; i++) {
        const shape_search *each = &family->searches[i];
        if (each->log.finalist_count == 0)
            continue;
        size_t at = count;
        for (; at > 0 && is_nearer(record, each, nearest[at - 1]); at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = each;
        count += count < MOST_NEIGHBOURS;
    }
    return count;
}

static void add_finalists(found_points *found, const search_log *log)
{
    for (size_t i = 0; i < log->finalist_count; i++, found->count++) {
        memcpy(found->rows[found->count].point, search_log_point(log, log->finalists[i]),
               log->rank * sizeof(int64_t));
        found->rows[found->count].result = log->results[log->finalists[i]];
        found->rows[found->count].is_best = i == 0;
    }
}

/* A bucket's own finalists need not allow its first shape, since each call asks. */
static void keep_suitable(const shape_record *record, const space *family, found_points *found)
{
    shape_grid view = {family, record->example};
    grid points = grid_of(&view);
    size_t kept = 0;
    bool is_first = false;
    for (size_t i = 0; i < found->count; i++) {
        spot where;
        is_first |= found->rows[i].is_best;
        if (found->rows[i].result.outcome != POINT_TIMED ||
            !grid_locate(&points, found->rows[i].point, &where) ||
            !((found->is_own && record->op->buckets) || grid_allows(&points, &where)))
            continue;
        found->rows[kept] = found->rows[i];
        found->rows[kept++].is_best = is_first;
        is_first = false;
    }
    found->count = kept;
}

found_points *shortlist_gather(const shape_record *record, const impl *listed, bool wants_all)
{
    kpick_op *op = record->op;
    found_points *found = malloc(sizeof *found);
    if (!found)
        return NULL;
    logbook_lock(op, listed);
    const search_log *own = wants_all ? NULL : logbook_find(op, listed, record->shape);
    own = own && (own->count > 0 || own->is_exhausted) ? own : NULL;
    const shape_search *nearest[MOST_NEIGHBOURS + 1];
    found->count = 0;
    found->is_own = own != NULL;
    if (own)
        add_finalists(found, own);
    for (size_t i = 0, count = own ? 0 : find_nearest(record, space_of(listed), nearest); i < count;
         i++)
        add_finalists(found, &nearest[i]->log);
    /* Without a check of its own, the op could not tell whether it is wrong here too. */
    for (size_t i = 0; i < found->count && !own && !op->check; i++)
        if (logbook_shows_wrong(listed, found->rows[i].point))
            found->rows[i].result.outcome = POINT_WRONG;
    pthread_mutex_unlock(op->lock);
    keep_suitable(record, space_of(listed), found);
    return found;
}

bool shortlist_for(const shape_record *record, const impl *listed, shortlist *out)
{
    found_points *found = shortlist_gather(record, listed, false);
    if (!found)
        return false;
    *out = (shortlist){.is_own = found->is_own};
    bool has_memory = true;
    pthread_mutex_lock(record->op->lock);
    for (size_t i = 0; i < found->count && out->count < MOST_FINALISTS; i++) {
        if (!found->is_own && !found->rows[i].is_best)
            continue;
        const impl *point = point_get(record->op, listed, found->rows[i].point);
        has_memory &= point || points_are_full(record->op);
        for (size_t j = 0; point && j < out->count; j++)
            point = out->rows[j].point == point ? NULL : point;
        out->rows[out->count].point = point;
        out->rows[out->count].cost_ns = found->rows[i].result.cost_ns;
        out->rows[out->count].build_ns = found->rows[i].result.build_ns;
        out->count += point != NULL;
    }
    pthread_mutex_unlock(record->op->lock);
    free(found);
    return has_memory;
}

typedef struct {
    const shape_record *record;
    const impl *listed;
} wish;

static bool is_untried(const int64_t *point, const void *user)
{
    const wish *asked = user;
    kpick_op *op = asked->record->op;
    pthread_mutex_lock(op->lock);
    const search_log *own = logbook_find(op, asked->listed, asked->record->shape);
    size_t row = own ? search_log_find(own, point) : 0;
    const impl *known = point_find(op, asked->listed, point);
    bool is_new = !record_candidate_for(asked->record, known) &&
                  !(known && known->is_known_wrong) && !logbook_shows_wrong(asked->listed, point) &&
                  !(own && row < own->count && own->results[row].outcome != POINT_TIMED);
    pthread_mutex_unlock(op->lock);
    return is_new;
}

/* The log's fastest point under that time which allows the shape and is untried. */
static bool pick_logged(const wish *asked, const search_log *log, const int64_t *shape,
                        double under_ns, int64_t *point)
{
    shape_grid view = {space_of(asked->listed), shape};
    grid points = grid_of(&view);
    bool is_found = false;
    for (size_t row = 0; row < log->count; row++) {
        const int64_t *each = search_log_point(log, row);
        spot where;
        if (log->results[row].outcome != POINT_TIMED || log->results[row].cost_ns >= under_ns ||
            !grid_locate(&points, each, &where) || !grid_allows(&points, &where) ||
            !is_untried(each, asked))
            continue;
        under_ns = log->results[row].cost_ns;
        memcpy(point, each, log->rank * sizeof *point);
        is_found = true;
    }
    return is_found;
}

bool shortlist_find_another(const shape_record *record, const impl *listed, const int64_t *shape,
                            double under_ns, const impl **out)
{
    kpick_op *op = record->op;
    const shape_search *nearest[MOST_NEIGHBOURS + 1];
    logbook_lock(op, listed);
    const search_log *own = logbook_find(op, listed, record->shape);
    own = own && own->count > 0 ? own : NULL;
    bool takes_any = isinf(under_ns), is_hopeless = own && own->finalist_count == 0;
    const search_log *source = own || !takes_any || !find_nearest(record, space_of(listed), nearest)
                                   ? own
                                   : &nearest[0]->log;
    search_log log = {0};
    bool has_memory = !source || search_log_copy(&log, source);
    pthread_mutex_unlock(op->lock);

    const wish asked = {record, listed};
    int64_t point[KPICK_MAX_PARAMETERS];
    bool is_found = has_memory && !is_hopeless &&
                    (pick_logged(&asked, &log, shape, under_ns, point) ||
                     (takes_any && point_pick(listed, shape, 0, is_untried, &asked, point)));
    search_log_clear(&log);
    if (!is_found)
        return has_memory;
    pthread_mutex_lock(op->lock);
    *out = point_get(op, listed, point);
    pthread_mutex_unlock(op->lock);
    return *out || points_are_full(op);
}
