#include "cache/search_log.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_POINT, ROW_OUTCOME, ROW_PS, ROW_BUILD_US };

static const char *const outcome_words[POINT_OUTCOMES] = {"timed", "failed", "crashed", "wrong"};

size_t search_log_find(const search_log *log, const int64_t *point)
{
    size_t row = 0;
    while (row < log->count &&
           memcmp(search_log_point(log, row), point, log->rank * sizeof *point) != 0)
        row++;
    return row;
}

static bool reserve(search_log *log, size_t count)
{
    point_result *results = realloc(log->results, (count + 1) * sizeof *results);
    log->results = results ? results : log->results;
    int64_t *values = realloc(log->values, (count * log->rank + 1) * sizeof *values);
    log->values = values ? values : log->values;
    return results && values;
}

bool search_log_add(search_log *log, const int64_t *point, point_result result)
{
    if (!reserve(log, log->count + 1))
        return false;
    memcpy(log->values + log->count * log->rank, point, log->rank * sizeof *point);
    log->results[log->count++] = result;
    return true;
}

bool search_log_copy(search_log *to, const search_log *from)
{
    search_log made = *from;
    made.results = NULL;
    made.values = NULL;
    if (!reserve(&made, made.count)) {
        search_log_clear(&made);
        return false;
    }
    if (made.count > 0) {
        memcpy(made.results, from->results, made.count * sizeof *made.results);
        memcpy(made.values, from->values, made.count * made.rank * sizeof *made.values);
    }
    search_log_clear(to);
    *to = made;
    return true;
}

void search_log_clear(search_log *log)
{
    free(log->results);
    free(log->values);
    *log = (search_log){.rank = log->rank};
}

static json_t *whole_json(double number)
{
    return json_integer(number > 0 ? llround(fmin(fmax(number, 1), 9e17)) : 0);
}

json_t *search_log_json(const search_log *log, const kpick_parameter *parameters)
{
    json_t *names = json_array(), *finalists = json_array(), *rows = json_array();
    for (size_t i = 0; i < log->rank; i++)
        names = list_with(names, json_string(parameters[i].name));
    for (size_t i = 0; i < log->finalist_count; i++)
        finalists = list_with(finalists, json_integer(log->finalists[i]));
    for (size_t i = 0; rows && i < log->count; i++) {
        const point_result *each = &log->results[i];
        json_t *row = list_with(json_array(), shape_json(search_log_point(log, i), log->rank));
        row = list_with(row, json_string(outcome_words[each->outcome]));
        row = list_with(row, whole_json(each->cost_ns * 1e3));
        rows = list_with(rows, list_with(row, whole_json(each->build_ns / 1e3)));
    }
    char grid[17];
    snprintf(grid, sizeof grid, "%016" PRIx64, log->grid);
    return json_pack("{so ss so sb sb so so}", "parameters", names, "grid", grid, "spent_us",
                     whole_json(log->spent_ns / 1e3), "exhausted", log->is_exhausted, "resuming",
                     log->is_resuming, "finalists", finalists, "points", rows);
}

static bool read_row(const json_t *row, size_t rank, int64_t *point, point_result *out)
{
    const json_t *values = json_array_get(row, ROW_POINT);
    const char *word = json_string_value(json_array_get(row, ROW_OUTCOME));
    bool is_sound = word && json_array_size(values) == rank &&
                    is_json_count(json_array_get(row, ROW_PS), INT64_MAX) &&
                    is_json_count(json_array_get(row, ROW_BUILD_US), INT64_MAX);
    for (size_t i = 0; is_sound && i < rank; i++) {
        is_sound = json_is_integer(json_array_get(values, i));
        point[i] = json_integer_value(json_array_get(values, i));
    }
    unsigned outcome = 0;
    while (is_sound && outcome < POINT_OUTCOMES && strcmp(word, outcome_words[outcome]) != 0)
        outcome++;
    *out = (point_result){(point_outcome)outcome,
                          (double)json_integer_value(json_array_get(row, ROW_PS)) / 1e3,
                          (double)json_integer_value(json_array_get(row, ROW_BUILD_US)) * 1e3};
    return is_sound && outcome < POINT_OUTCOMES &&
           (outcome == POINT_CRASHED || (outcome == POINT_TIMED) == (out->cost_ns > 0));
}

const char *search_log_parameter(const json_t *fields, size_t index)
{
    return json_string_value(json_array_get(json_object_get(fields, "parameters"), index));
}

/* Gives what is wrong, or NULL. */
static const char *read_lists(const json_t *fields, search_log *out)
{
    const json_t *finalists = json_object_get(fields, "finalists");
    for (size_t i = 0; i < out->rank; i++)
        if (!search_log_parameter(fields, i))
            return "has a parameter that is not a string";
    for (size_t i = 0; i < out->count; i++)
        if (!read_row(json_array_get(json_object_get(fields, "points"), i), out->rank,
                      out->values + i * out->rank, &out->results[i]))
            return "has a point that is not [values, outcome, time, build time]";
    for (size_t i = 0; i < json_array_size(finalists) && i < MOST_FINALISTS; i++) {
        const json_t *row = json_array_get(finalists, i);
        if (!is_json_count(row, (json_int_t)out->count - 1) ||
            out->results[json_integer_value(row)].outcome != POINT_TIMED)
            return "has a finalist that is not a timed point";
        out->finalists[out->finalist_count++] = (uint32_t)json_integer_value(row);
    }
    return NULL;
}

kpick_status search_log_read(const json_t *fields, search_log *out, const char **fault)
{
    const json_t *rows = json_object_get(fields, "points");
    const char *grid = json_string_value(json_object_get(fields, "grid"));
    out->rank = json_array_size(json_object_get(fields, "parameters"));
    *fault = out->rank == 0 || out->rank > KPICK_MAX_PARAMETERS
                 ? "has no \"parameters\" list of 1 to 64 names"
             : !json_is_array(rows) || json_array_size(rows) > 2 * (size_t)KPICK_MAX_POINTS
                 ? "has no \"points\" list of at most 131072 points"
                 : NULL;
    if (*fault)
        return KPICK_ERROR_INVALID;
    if (!reserve(out, json_array_size(rows)))
        return KPICK_ERROR_NO_MEMORY;
    out->count = json_array_size(rows);
    out->grid = grid ? strtoull(grid, NULL, 16) : 0;
    out->spent_ns = (double)json_integer_value(json_object_get(fields, "spent_us")) * 1e3;
    out->is_exhausted = json_is_true(json_object_get(fields, "exhausted"));
    out->is_resuming = json_is_true(json_object_get(fields, "resuming"));
    *fault = read_lists(fields, out);
    return *fault ? KPICK_ERROR_INVALID : KPICK_OK;
}
