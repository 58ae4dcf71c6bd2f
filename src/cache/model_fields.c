#include "cache/model_fields.h"

#include <math.h>
#include <stdlib.h>

enum { COST_SHAPE, COST_IMPL, COST_PS, COST_NOISE };

static bool read_scaled(const json_t *value, double scale, double *out)
{
    *out = (double)json_integer_value(value) / scale;
    return is_json_count(value, INT64_MAX);
}

/* These give what is wrong, or NULL. */
static const char *read_cost(const json_t *row, const cache_decision *key, cache_cost *cost)
{
    size_t rank;
    if (!shape_from_json(json_array_get(row, COST_SHAPE), cost->shape, &rank) || rank != key->rank)
        return "has a cost whose shape is not of the model's rank";
    const json_t *impl = json_array_get(row, COST_IMPL);
    if (!is_json_count(impl, (json_int_t)key->impl_count - 1))
        return "has a cost of an impl that it does not list";
    cost->impl = (uint32_t)json_integer_value(impl);
    /* A time of 0 has no logarithm. */
    if (!read_scaled(json_array_get(row, COST_PS), 1e3, &cost->cost_ns) || cost->cost_ns == 0 ||
        !read_scaled(json_array_get(row, COST_NOISE), 1e6, &cost->noise))
        return "has a cost whose time or noise is out of range";
    return NULL;
}

static const char *read_numbers(const json_t *costs, const json_t *settings, parsed_entry *entry)
{
    cache_model *model = &entry->model;
    for (size_t i = 0; i < model->setting_count; i++)
        if (!read_scaled(json_array_get(settings, i), 1e6, &model->settings[i]))
            return "has a setting that is out of range";
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < model->cost_count; i++)
        fault = read_cost(json_array_get(costs, i), &entry->decision, &model->costs[i]);
    return fault;
}

entry_kind model_fields_read(const json_t *fields, parsed_entry *entry)
{
    _Static_assert(CACHE_MAX_COSTS == 4096 && CACHE_MAX_SETTINGS == 64,
                   "more needs a newer format");
    const json_t *costs = json_object_get(fields, "costs");
    const json_t *settings = json_object_get(fields, "settings");
    cache_model *model = &entry->model;
    model->cost_count = json_array_size(costs);
    model->setting_count = json_array_size(settings);
    if (!json_is_array(costs) || model->cost_count > CACHE_MAX_COSTS)
        entry->fault = "has no \"costs\" list of at most 4096 costs";
    else if (!json_is_array(settings) || model->setting_count > CACHE_MAX_SETTINGS)
        entry->fault = "has no \"settings\" list of at most 64 numbers";
    if (entry->fault)
        return ENTRY_DAMAGED;

    model->costs = calloc(model->cost_count + 1, sizeof *model->costs);
    model->settings = calloc(model->setting_count + 1, sizeof *model->settings);
    if (!model->costs || !model->settings)
        return ENTRY_NO_MEMORY;
    entry->fault = read_numbers(costs, settings, entry);
    return entry->fault ? ENTRY_DAMAGED : ENTRY_MODEL;
}

/* -1 for a negative number or NaN, which then fails to parse as sound. */
static json_t *scaled_json(double number, double scale, double least)
{
    return json_integer(number >= 0 ? llround(fmin(fmax(number * scale, least), 9e17)) : -1);
}

json_t *model_impls_json(const cache_decision *key)
{
    json_t *rows = json_array();
    for (size_t i = 0; rows && i < key->impl_count; i++)
        rows = list_with(rows, json_pack("[ss]", key->impls[i].name, key->impls[i].version));
    return rows;
}

json_t *model_settings_json(const cache_model *learned)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < learned->setting_count; i++)
        list = list_with(list, scaled_json(learned->settings[i], 1e6, 0));
    return list;
}

json_t *model_costs_json(const cache_model *learned, size_t rank)
{
    json_t *rows = json_array();
    for (size_t i = 0; rows && i < learned->cost_count; i++) {
        const cache_cost *cost = &learned->costs[i];
        json_t *row = list_with(json_array(), shape_json(cost->shape, rank));
        row = list_with(row, json_integer(cost->impl));
        row = list_with(row, scaled_json(cost->cost_ns, 1e3, 1));
        rows = list_with(rows, list_with(row, scaled_json(cost->noise, 1e6, 0)));
    }
    return rows;
}
