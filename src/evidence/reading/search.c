#include "evidence/reading/search.h"

#include <stdlib.h>
#include <string.h>

#include "search/search.h"

static void *copy_in(reading *in, const void *items, size_t count, size_t size)
{
    void *copy = reading_allocate(in, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

static void read_search(reading *in, const json_t *object, evidence_search *out)
{
    search_log log = {0};
    const char *fault = NULL;
    if (search_log_read(object, &log, &fault) != KPICK_OK)
        reading_fail(in, "a search %s", fault ? fault : "does not fit in memory");
    out->space = field_text(in, object, "space");
    for (size_t i = 0; reading_holds(in) && i < log.rank; i++) {
        const char *name = search_log_parameter(object, i);
        out->parameters[i] = copy_in(in, name, strlen(name) + 1, 1);
    }
    out->log = log;
    out->log.results = copy_in(in, log.results, log.count, sizeof *log.results);
    out->log.values = copy_in(in, log.values, log.count * log.rank, sizeof *log.values);
    search_log_clear(&log);
}

void searches_read(reading *in, const json_t *decision, evidence_decision *out)
{
    if (!json_object_get(decision, "searches"))
        return;
    const json_t *list = field_list(in, decision, "searches", KPICK_MAX_IMPLS);
    evidence_search *searches = reading_allocate(in, json_array_size(list), sizeof *searches);
    for (size_t i = 0; reading_holds(in) && i < json_array_size(list); i++)
        read_search(in, json_array_get(list, i), &searches[i]);
    out->searches = searches;
    out->search_count = reading_holds(in) ? json_array_size(list) : 0;
}

/* The search's own model, on a grid of the values that were tried. False for lack of memory. */
static bool weigh(const search_log *log, double *shares)
{
    kpick_parameter parameters[KPICK_MAX_PARAMETERS];
    int64_t *values = calloc(log->count * log->rank + 1, sizeof *values);
    for (size_t i = 0; values && i < log->rank; i++) {
        int64_t *own = values + i * log->count;
        for (size_t row = 0; row < log->count; row++)
            own[row] = search_log_point(log, row)[i];
        parameters[i] = (kpick_parameter){NULL, own, grid_sort_values(own, log->count)};
    }
    search *model = values ? search_create((grid){parameters, .rank = log->rank}, 0) : NULL;
    bool has_memory = model != NULL;
    for (size_t row = 0; has_memory && row < log->count; row++)
        has_memory = search_add(model, search_log_point(log, row), log->results[row].cost_ns);
    if (has_memory)
        search_weigh(model, shares);
    search_destroy(model);
    free(values);
    return has_memory;
}

static json_t *parameters_json(const evidence_search *told)
{
    const search_log *log = &told->log;
    double shares[KPICK_MAX_PARAMETERS];
    json_t *list = weigh(log, shares) ? json_array() : NULL;
    for (size_t listed = 0; list && listed < log->rank; listed++) {
        size_t most = 0;
        for (size_t i = 1; i < log->rank; i++)
            most = shares[i] > shares[most] ? i : most;
        json_t *best = log->finalist_count
                           ? json_integer(search_log_point(log, *log->finalists)[most])
                           : json_null();
        list = list_with(list, json_pack("{ss sf so}", "name", told->parameters[most], "share",
                                         shares[most], "best", best));
        shares[most] = -1;
    }
    return list;
}

static json_t *summary_json(const evidence_search *told)
{
    const search_log *log = &told->log;
    json_int_t counts[POINT_OUTCOMES] = {0};
    json_t *times = json_array(), *best = json_array();
    double best_ns = 0, build_ns = 0;
    for (size_t row = 0; row < log->count; row++) {
        point_result each = log->results[row];
        counts[each.outcome]++;
        build_ns += each.build_ns;
        times = list_with(times, exact_json(each.cost_ns));
        if (each.cost_ns > 0 && (best_ns == 0 || each.cost_ns < best_ns)) {
            best_ns = each.cost_ns;
            best = list_with(best, json_pack("[I o]", (json_int_t)row + 1, exact_json(best_ns)));
        }
    }
    return json_pack("{ss sI sI sI sI so so so so so}", "space", told->space, "points",
                     (json_int_t)log->count, "failed", counts[POINT_FAILED], "crashed",
                     counts[POINT_CRASHED], "wrong", counts[POINT_WRONG], "spent_ns",
                     exact_json(log->spent_ns), "build_ns", exact_json(build_ns), "times_ns", times,
                     "best_ns", best, "parameters", parameters_json(told));
}

json_t *searches_summary(const evidence_decision *decision)
{
    json_t *list = json_array();
    for (size_t i = 0; i < decision->search_count; i++)
        list = list_with(list, summary_json(&decision->searches[i]));
    return list;
}
