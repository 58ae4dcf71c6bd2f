#include "space/logbook.h"

#include "dispatch/points.h"
#include "dispatch/store.h"
#include "support/random.h"

search_log *logbook_find(const kpick_op *op, const impl *listed, const int64_t *shape)
{
    const space *family = space_of(listed);
    for (size_t i = 0; i < family->search_count; i++)
        if (!op->rank || memcmp(family->searches[i].shape, shape, op->rank * sizeof *shape) == 0)
            return &family->searches[i].log;
    return NULL;
}

static uint64_t hash_point(const space *family, const int64_t *point)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < family->desc.parameter_count; i++)
        hash = random_next(&(uint64_t){hash + (uint64_t)point[i]});
    return hash | 1;
}

bool logbook_shows_wrong(const impl *listed, const int64_t *point)
{
    const space *family = space_of(listed);
    return family->wrong_count && *spot_set_slot(&family->wrong, hash_point(family, point));
}

/* Needs the lock. */
static bool keep(const kpick_op *op, const impl *listed, const int64_t *shape,
                 const search_log *log)
{
    space *family = space_of(listed);
    if (!spot_set_reserve(&family->wrong, family->wrong_count + log->count))
        return false;
    for (size_t i = 0; i < log->count; i++) {
        if (log->results[i].outcome != POINT_WRONG)
            continue;
        uint64_t hash = hash_point(family, search_log_point(log, i));
        family->wrong_count += !*spot_set_slot(&family->wrong, hash);
        *spot_set_slot(&family->wrong, hash) = hash;
    }
    search_log *known = logbook_find(op, listed, shape);
    if (known)
        return search_log_copy(known, log);

    shape_search *grown = realloc(family->searches, (family->search_count + 1) * sizeof *grown);
    if (!grown)
        return false;
    family->searches = grown;
    shape_search *added = &grown[family->search_count];
    *added = (shape_search){0};
    for (size_t i = 0; i < op->rank; i++)
        added->shape[i] = shape[i];
    bool is_copied = search_log_copy(&added->log, log);
    family->search_count += is_copied;
    return is_copied;
}

typedef struct {
    kpick_op *op;
    const impl *listed;
} reading;

/* Values go by their parameters' names, whose order may have changed. False if the names have. */
static bool put_in_order(const space *family, const json_t *fields, const search_log *stored,
                         search_log *out)
{
    size_t rank = family->desc.parameter_count;
    if (stored->rank != rank || !search_log_copy(out, stored))
        return false;
    for (size_t i = 0; i < rank; i++) {
        size_t column = 0;
        while (column < rank &&
               strcmp(search_log_parameter(fields, column), family->parameters[i].name) != 0)
            column++;
        if (column == rank)
            return false;
        for (size_t row = 0; row < stored->count; row++)
            out->values[row * rank + i] = search_log_point(stored, row)[column];
    }
    return true;
}

/* Of two for one shape, the one of today's values stands, and else the longer. */
static void take_stored(const int64_t *shape, const search_log *stored, const json_t *fields,
                        void *user)
{
    const reading *read = user;
    const space *family = space_of(read->listed);
    search_log log = {0};
    bool fits = put_in_order(family, fields, stored, &log);
    pthread_mutex_lock(read->op->lock);
    const search_log *known = logbook_find(read->op, read->listed, shape);
    if (fits && (!known || (known->grid == log.grid ? log.count >= known->count
                                                    : known->grid != family->grid)))
        keep(read->op, read->listed, shape, &log);
    pthread_mutex_unlock(read->op->lock);
    search_log_clear(&log);
}

void logbook_clear(space *family)
{
    for (size_t i = 0; i < family->search_count; i++)
        search_log_clear(&family->searches[i].log);
    free(family->searches);
    family->searches = NULL;
    family->search_count = 0;
    family->news_seen = 0;
}

void logbook_lock(kpick_op *op, const impl *listed)
{
    space *family = space_of(listed);
    pthread_mutex_lock(op->lock);
    timing method = store_timing(op);
    if (!timing_is_same(method, family->method))
        logbook_clear(family);
    family->method = method;
    uint32_t news = op->context->news + 1;
    if (family->news_seen == news)
        return;
    pthread_mutex_unlock(op->lock);
    store_visit_searches(op, listed, method, take_stored, &(reading){op, listed});
    pthread_mutex_lock(op->lock);
    family->news_seen = news;
}

bool logbook_put(kpick_op *op, const impl *listed, const int64_t *shape, const search_log *log)
{
    pthread_mutex_lock(op->lock);
    timing method = space_of(listed)->method;
    bool is_kept = keep(op, listed, shape, log);
    pthread_mutex_unlock(op->lock);
    store_search(op, listed, method, shape, log);
    return is_kept;
}

void logbook_store(kpick_op *op, const impl *listed)
{
    const space *family = space_of(listed);
    shape_search copy = {0};
    pthread_mutex_lock(op->lock);
    for (size_t i = 0; i < family->search_count; i++) {
        timing method = family->method;
        memcpy(copy.shape, family->searches[i].shape, sizeof copy.shape);
        if (!search_log_copy(&copy.log, &family->searches[i].log))
            continue;
        pthread_mutex_unlock(op->lock);
        store_search(op, listed, method, copy.shape, &copy.log);
        pthread_mutex_lock(op->lock);
    }
    pthread_mutex_unlock(op->lock);
    search_log_clear(&copy.log);
}

json_t *logbook_json(kpick_op *op, const int64_t *shape)
{
    json_t *list = json_array();
    for (const impl *each = first_space(op->impls); each; each = first_space(each->next)) {
        logbook_lock(op, each);
        const search_log *log = logbook_find(op, each, shape);
        if (log)
            list = list_with(list, object_with(json_pack("{ss}", "space", each->desc.name),
                                               search_log_json(log, each->space->parameters)));
        pthread_mutex_unlock(op->lock);
    }
    return list;
}
