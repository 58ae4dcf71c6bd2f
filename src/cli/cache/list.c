/* kpick cache list: the decisions in order of op and shape, and then the models and the searches,
 * as tables or JSON. */
#include <stdlib.h>
#include <string.h>

#include "cache/entry.h"
#include "cli/base/output.h"
#include "cli/base/table.h"
#include "cli/cache/read.h"
#include "cli/cache/request.h"
#include "evidence/decision_json.h"
#include "support/text.h"

/* Just enough to sort by, since a parsed entry is far larger than its line. */
typedef struct {
    char *op;
    int64_t shape[KPICK_MAX_RANK];
    size_t position;
    text_span line;
    entry_kind kind;
} listed_entry;

typedef struct {
    const cache_request *request;
    listed_entry *entries;
    size_t count;
    size_t counts[ENTRY_NEWER]; /* by kind */
    size_t all_decisions;       /* of any op */
} listing;

static bool collect(fingerprint print, text_span line, void *user)
{
    (void)print;
    listing *list = user;
    parsed_entry entry = {0};
    entry_kind kind = entry_parse(line.bytes, line.length, &entry);
    bool whole = kind != ENTRY_NO_MEMORY;
    const char *wanted = list->request->op;
    list->all_decisions += kind == ENTRY_SOUND;
    if (kind < ENTRY_NEWER && (!wanted || strcmp(wanted, entry.decision.op) == 0)) {
        listed_entry *listed = &list->entries[list->count];
        *listed = (listed_entry){strdup(entry.decision.op), .position = list->count, .line = line,
                                 .kind = kind};
        list->count++;
        list->counts[kind]++;
        memcpy(listed->shape, entry.shape, sizeof listed->shape);
        whole = listed->op != NULL;
    }
    entry_release(&entry);
    return whole;
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const listed_entry *left = left_entry, *right = right_entry;
    int order = strcmp(left->op, right->op);
    for (size_t i = 0; order == 0 && i < KPICK_MAX_RANK; i++)
        order = (left->shape[i] > right->shape[i]) - (left->shape[i] < right->shape[i]);
    return order ? order : (left->position > right->position) - (left->position < right->position);
}

static json_t *entry_json(const cache_decision *decision)
{
    json_t *shape = shape_json(decision->shape, decision->rank), *impls = json_array();
    for (size_t i = 0; i < decision->impl_count; i++) {
        const cache_impl *impl = &decision->impls[i];
        json_list_add(&impls,
                      json_pack("{s:s, s:s, s:s, s:I, s:f, s:s?}", "name", impl->name, "version",
                                impl->version, "state", kpick_impl_state_name(impl->state),
                                "samples", (json_int_t)impl->samples, "estimate_ns",
                                impl->estimate_ns, "why", impl->why));
    }
    return json_pack("{s:s, s:o, s:b, s:s, s:s, s:s, s:s, s:s, s:s, s:o}", "op", decision->op,
                     "shape", shape, "bucket", decision->is_bucket, "winner",
                     decision->impls[0].name, "verdict", kpick_verdict_name(decision->verdict),
                     "device", decision->device, "clock", decision->clock, "tag", decision->tag,
                     "check", decision->check, "impls", impls);
}

static json_t *model_json(const parsed_entry *entry)
{
    const cache_decision *key = &entry->decision;
    json_t *impls = json_array();
    for (size_t i = 0; i < key->impl_count; i++)
        json_list_add(&impls, json_pack("{s:s, s:s}", "name", key->impls[i].name, "version",
                                        key->impls[i].version));
    return json_pack("{s:s, s:I, s:b, s:I, s:s, s:s, s:s, s:s, s:o}", "op", key->op, "rank",
                     (json_int_t)key->rank, "bucket", key->is_bucket, "costs",
                     (json_int_t)entry->model.cost_count, "device", key->device, "clock",
                     key->clock, "tag", key->tag, "check", key->check, "impls", impls);
}

static json_t *search_json(const parsed_entry *entry)
{
    const cache_decision *key = &entry->decision;
    return json_pack("{s:s, s:o, s:b, s:s, s:s, s:I, s:s, s:s, s:s}", "op", key->op, "shape",
                     shape_json(key->shape, key->rank), "bucket", key->is_bucket, "space",
                     key->impls->name, "version", key->impls->version, "points",
                     (json_int_t)entry->search.count, "device", key->device, "clock", key->clock,
                     "tag", key->tag);
}

static void add_last_columns(text_table *table, const cache_decision *key)
{
    table_add(table, "%s", key->clock);
    table_add(table, "%s", *key->tag ? key->tag : "-");
    table_add(table, "%s", key->device);
}

static void add_model_row(text_table *table, const parsed_entry *entry)
{
    const cache_decision *key = &entry->decision;
    table_add(table, "%s%s", key->op, key->is_bucket ? " buckets" : "");
    table_add(table, "%zu", key->rank);
    table_add(table, "%zu", key->impl_count);
    table_add(table, "%zu", entry->model.cost_count);
    table_add(table, "%s", *key->check ? "yes" : "no");
    add_last_columns(table, key);
}

static void add_search_row(text_table *table, const parsed_entry *entry)
{
    const cache_decision *key = &entry->decision;
    table_add(table, "%s", key->op);
    table_add(table, "%s%s", shape_text(key->shape, key->rank).text,
              key->is_bucket ? " bucket" : "");
    table_add(table, "%s", key->impls->name);
    table_add(table, "%zu", entry->search.count);
    add_last_columns(table, key);
}

static void add_row(text_table *table, const cache_decision *decision)
{
    const cache_impl *winner = decision->impls;
    size_t rejected = 0;
    for (size_t i = 0; i < decision->impl_count; i++)
        rejected += decision->impls[i].state == KPICK_STATE_REJECTED;

    table_add(table, "%s", decision->op);
    table_add(table, "%s%s", shape_text(decision->shape, decision->rank).text,
              decision->is_bucket ? " bucket" : "");
    table_add(table, "%s", winner->name);
    table_add(table, "%s", winner->estimate_ns > 0 ? duration_text(winner->estimate_ns).text : "-");
    if (decision->impl_count > 1 && winner[0].estimate_ns > 0 && winner[1].estimate_ns > 0)
        table_add(table, "%.2fx", winner[1].estimate_ns / winner[0].estimate_ns);
    else
        table_add(table, "-");
    table_add(table, "%s", kpick_verdict_name(decision->verdict));
    if (rejected > 0)
        table_add(table, "%zu rejected", rejected);
    else
        table_add(table, "%s", *decision->check ? "yes" : "no");
    add_last_columns(table, decision);
}

/* Those of one kind; to the JSON list if there is one, and else to the table. */
static bool add_entries(const listing *list, entry_kind kind, json_t **rows, text_table *table)
{
    parsed_entry entry = {0};
    bool whole = true;
    for (size_t i = 0; i < list->count; i++) {
        if (list->entries[i].kind != kind)
            continue;
        text_span line = list->entries[i].line;
        whole = entry_parse(line.bytes, line.length, &entry) != ENTRY_NO_MEMORY;
        if (!whole)
            break;
        qsort(entry.decision.impls, entry.decision.impl_count, sizeof(cache_impl),
              entry_compare_places);
        if (rows)
            json_list_add(rows, kind == ENTRY_MODEL    ? model_json(&entry)
                                : kind == ENTRY_SEARCH ? search_json(&entry)
                                                       : entry_json(&entry.decision));
        else if (kind != ENTRY_SOUND)
            (kind == ENTRY_MODEL ? add_model_row : add_search_row)(table, &entry);
        else
            add_row(table, &entry.decision);
    }
    entry_release(&entry);
    return whole;
}

static bool print_as_json(const listing *list, const lines_report *report)
{
    json_t *rows = json_array(), *models = json_array(), *searches = json_array();
    if (!add_entries(list, ENTRY_SOUND, &rows, NULL) ||
        !add_entries(list, ENTRY_MODEL, &models, NULL) ||
        !add_entries(list, ENTRY_SEARCH, &searches, NULL)) {
        json_decref(searches);
        json_decref(rows);
        json_decref(models);
        return false;
    }
    print_json(json_pack("{s:i, s:o, s:I, s:I, s:I, s:o, s:o, s:o}", "kpick_cache_list", 1, "cache",
                         json_from_text(list->request->path), "superseded",
                         (json_int_t)report->superseded, "damaged", (json_int_t)report->damaged,
                         "newer", (json_int_t)report->newer, "entries", rows, "models", models,
                         "searches", searches));
    return true;
}

static bool print_decisions(const listing *list)
{
    static const char *const headings[] = {"op",      "shape",   "winner", "time", "margin",
                                           "verdict", "checked", "clock",  "tag",  "device"};
    const cache_request *request = list->request;
    size_t count = list->counts[ENTRY_SOUND];
    if (request->op)
        print_line(COLOUR_NONE, "%s: op \"%s\" has %zu of the %zu entries", request->path,
                   request->op, count, list->all_decisions);
    else
        print_line(COLOUR_NONE, "%s: %zu %s", request->path, count,
                   count == 1 ? "entry" : "entries");
    if (count == 0)
        return true;
    text_table table = {.alignment = "lllrrlllll"};
    table_add_headings(&table, headings);
    bool whole = add_entries(list, ENTRY_SOUND, NULL, &table) && !table.starved;
    table_finish(&table);
    return whole;
}

static bool print_others(const listing *list, entry_kind kind)
{
    static const char *const of_models[] = {"op",      "rank",  "impls", "costs",
                                            "checked", "clock", "tag",   "device"};
    static const char *const of_searches[] = {"op",    "shape", "space", "points",
                                              "clock", "tag",   "device"};
    size_t count = list->counts[kind];
    bool are_models = kind == ENTRY_MODEL;
    if (count == 0)
        return true;
    print_line(COLOUR_NONE, "and %zu %s%s", count, are_models ? "model" : "search",
               count == 1   ? ""
               : are_models ? "s"
                            : "es");
    text_table table = {.alignment = are_models ? "lrrrllll" : "lllrlll"};
    table_add_headings(&table, are_models ? of_models : of_searches);
    bool whole = add_entries(list, kind, NULL, &table) && !table.starved;
    table_finish(&table);
    return whole;
}

static bool print_index(const cache_request *request, const cache_index *index,
                        const lines_report *report)
{
    listing list = {request, .entries = calloc(index->count + 1, sizeof *list.entries)};
    bool whole = list.entries && index_each(index, collect, &list);
    if (whole) {
        qsort(list.entries, list.count, sizeof *list.entries, compare_entries);
        whole = request->json ? print_as_json(&list, report)
                              : print_decisions(&list) && print_others(&list, ENTRY_MODEL) &&
                                    print_others(&list, ENTRY_SEARCH);
    }
    for (size_t i = 0; i < list.count; i++)
        free(list.entries[i].op);
    free(list.entries);
    if (!whole)
        complain("out of memory while listing \"%s\"", request->path);
    return whole;
}

exit_status list_cache(const cache_request *request)
{
    cache_index index = {0};
    lines_report report;
    bool listed = read_cache_file(request->path, request->is_default_path, &index, &report) &&
                  print_index(request, &index, &report);
    index_clear(&index);
    return listed ? EXIT_HOLDS : EXIT_USAGE;
}
