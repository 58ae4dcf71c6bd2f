#include "cli/cache/list.h"

static const char *wanted_op;
static json_t *listed; /* with --json */
static text_table decisions = {"lllrrlllll", NULL}, models = {"lrrrllll", NULL},
                  searches = {"lllrlll", NULL};
static size_t all_decisions;

#define CHECKED(entry) (*text_in(entry, "check") ? "yes" : "no")
#define COUNT(entry, field) TEXT("%" PRId64, integer_in(entry, field))
#define KEY_CELLS(entry)                                                                           \
    text_in(entry, "clock"), *text_in(entry, "tag") ? text_in(entry, "tag") : "-",                 \
        text_in(entry, "device")

static void add_row(const char *kind, const json_t *entry)
{
    const json_t *impls = json_object_get(entry, "impls");
    const char *op = text_in(entry, "op");
    const char *shape =
        TEXT("%s%s", shape_text_in(entry, "shape").text, flag_in(entry, "bucket") ? " bucket" : "");
    double first_ns = number_in(json_array_get(impls, 0), "estimate_ns");
    double second_ns = number_in(json_array_get(impls, 1), "estimate_ns");
    size_t rejected = 0;
    FOR_ITEMS (impl, impls)
        rejected += same(text_in(impl, "state"), kpick_impl_state_name(KPICK_STATE_REJECTED));
    if (same(kind, "models"))
        ROW(models, TEXT("%s%s", op, flag_in(entry, "bucket") ? " buckets" : ""),
            COUNT(entry, "rank"), TEXT("%zu", json_array_size(impls)), COUNT(entry, "costs"),
            CHECKED(entry), KEY_CELLS(entry));
    else if (same(kind, "searches"))
        ROW(searches, op, shape, text_in(entry, "space"), COUNT(entry, "points"), KEY_CELLS(entry));
    else
        ROW(decisions, op, shape, text_in(entry, "winner"), TIME_OR_DASH(first_ns),
            first_ns > 0 && second_ns > 0 ? TEXT("%.2fx", second_ns / first_ns) : "-",
            text_in(entry, "verdict"), rejected ? TEXT("%zu rejected", rejected) : CHECKED(entry),
            KEY_CELLS(entry));
}

static void visit(const char *kind, const char *json, void *user)
{
    (void)user;
    json_t *entry = json_loads(json, 0, NULL);
    bool is_wanted = !wanted_op || same(wanted_op, text_in(entry, "op"));
    all_decisions += same(kind, "entries");
    if (is_wanted && wants_json)
        json_array_append(json_object_get(listed, kind), entry);
    else if (is_wanted)
        add_row(kind, entry);
    json_decref(entry);
}

static size_t rows_of(const text_table *table)
{
    return json_array_size(table->cells) / strlen(table->alignment) - 1;
}

void list_cache(const char *path, bool may_be_missing, const char *op)
{
    wanted_op = op;
    listed = json_pack("{s[] s[] s[]}", "entries", "models", "searches");
    ROW(decisions, "op", "shape", "winner", "time", "margin", "verdict", "checked", "clock", "tag",
        "device");
    ROW(models, "op", "rank", "impls", "costs", "checked", "clock", "tag", "device");
    ROW(searches, "op", "shape", "space", "points", "clock", "tag", "device");
    kpick_cache_counts counts = {.struct_size = sizeof counts};
    kpick_status status = kpick_cache_list(path, visit, NULL, &counts);
    if (status != KPICK_OK && !(may_be_missing && status == KPICK_ERROR_NOT_FOUND))
        refuse("%s", kpick_last_error());
    if (wants_json) {
        print_json(object_with(
            json_pack("{si so sI sI sI}", "kpick_cache_list", 1, "cache", json_from_text(path),
                      "superseded", (json_int_t)counts.superseded, "damaged",
                      (json_int_t)counts.damaged, "newer", (json_int_t)counts.newer),
            listed));
        return;
    }
    size_t count = rows_of(&decisions);
    if (op)
        say("%s: op \"%s\" has %zu of the %zu entries", path, op, count, all_decisions);
    else
        say("%s: %zu %s", path, count, count == 1 ? "entry" : "entries");
    if (count > 0)
        table_finish(&decisions);
    if ((count = rows_of(&models)) > 0) {
        say("and %zu %s", count, count == 1 ? "model" : "models");
        table_finish(&models);
    }
    if ((count = rows_of(&searches)) > 0) {
        say("and %zu %s", count, count == 1 ? "search" : "searches");
        table_finish(&searches);
    }
}
