#include "cache/listing.h"

#include <stdlib.h>
#include <string.h>

#include "cache/entry.h"

/* Just enough to sort by, since a parsed entry is far larger than its line. */
typedef struct {
    char *op;
    int64_t shape[KPICK_MAX_RANK];
    size_t position;
    text_span line;
} listed_entry;

typedef struct {
    listed_entry *entries;
    size_t count;
} listing;

static bool collect(fingerprint print, text_span line, void *user)
{
    (void)print;
    listing *list = user;
    parsed_entry entry = {0};
    entry_kind kind = entry_parse(line.bytes, line.length, &entry);
    bool whole = kind != ENTRY_NO_MEMORY;
    if (kind < ENTRY_NEWER) {
        listed_entry *listed = &list->entries[list->count];
        *listed = (listed_entry){strdup(entry.decision.op), .position = list->count, .line = line};
        list->count++;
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

static json_t *impls_json(const cache_decision *key, bool with_outcomes)
{
    json_t *impls = json_array();
    for (const cache_impl *each = key->impls; each < key->impls + key->impl_count; each++) {
        json_t *item = json_pack("{ss ss}", "name", each->name, "version", each->version);
        if (with_outcomes)
            item = object_with(item, json_pack("{ss sI sf ss?}", "state",
                                               kpick_impl_state_name(each->state), "samples",
                                               (json_int_t)each->samples, "estimate_ns",
                                               each->estimate_ns, "why", each->why));
        impls = list_with(impls, item);
    }
    return impls;
}

static json_t *entry_json(const parsed_entry *entry, entry_kind kind)
{
    const cache_decision *key = &entry->decision;
    json_t *common = json_pack("{ss sb ss ss ss}", "op", key->op, "bucket", key->is_bucket,
                               "device", key->device, "clock", key->clock, "tag", key->tag);
    if (kind == ENTRY_MODEL)
        return object_with(common, json_pack("{sI sI ss so}", "rank", (json_int_t)key->rank,
                                             "costs", (json_int_t)entry->model.cost_count, "check",
                                             key->check, "impls", impls_json(key, false)));
    json_t *shape = shape_json(key->shape, key->rank);
    if (kind == ENTRY_SEARCH)
        return object_with(common, json_pack("{so ss ss sI}", "shape", shape, "space",
                                             key->impls->name, "version", key->impls->version,
                                             "points", (json_int_t)entry->search.count));
    return object_with(common,
                       json_pack("{so ss ss ss so}", "shape", shape, "winner", key->impls->name,
                                 "verdict", kpick_verdict_name(key->verdict), "check", key->check,
                                 "impls", impls_json(key, true)));
}

bool listing_visit(const cache_index *index,
                   void (*visit)(const char *kind, const char *json, void *user), void *user)
{
    static const char *const kinds[] = {
        [ENTRY_SOUND] = "entries", [ENTRY_MODEL] = "models", [ENTRY_SEARCH] = "searches"};
    listing list = {.entries = calloc(index->count + 1, sizeof *list.entries)};
    bool whole = list.entries && index_each(index, collect, &list);
    if (whole)
        qsort(list.entries, list.count, sizeof *list.entries, compare_entries);
    parsed_entry entry = {0};
    for (size_t i = 0; whole && i < list.count; i++) {
        entry_kind kind =
            entry_parse(list.entries[i].line.bytes, list.entries[i].line.length, &entry);
        if (kind < ENTRY_NEWER)
            qsort(entry.decision.impls, entry.decision.impl_count, sizeof(cache_impl),
                  entry_compare_places);
        json_t *object = kind < ENTRY_NEWER ? entry_json(&entry, kind) : NULL;
        char *text = object ? print_json_line(object) : NULL;
        whole = text != NULL;
        if (whole)
            visit(kinds[kind], text, user);
        free(text);
        json_decref(object);
    }
    entry_release(&entry);
    for (size_t i = 0; i < list.count; i++)
        free(list.entries[i].op);
    free(list.entries);
    return whole;
}
