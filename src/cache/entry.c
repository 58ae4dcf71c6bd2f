#include "cache/entry.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cache/model_fields.h"
#include "support/json.h"
#include "support/text.h"

/* An impl is a row and not an object because Jansson's time goes by the byte. */
enum { ROW_NAME, ROW_VERSION, ROW_STATE, ROW_SAMPLES, ROW_ESTIMATE_PS, ROW_WHY };

/* So that the largest op still fits on a line. */
enum { MAX_WHY_BYTES = 448 };

/* The format's own words: those shown to people may change, and these may not. */
static const char *const verdict_words[] = {
    [KPICK_CLEAR] = "clear", [KPICK_TIE] = "tie", [KPICK_PROVISIONAL] = "provisional"};
static const char *const state_words[] = {
    [KPICK_STATE_UNTRIED] = "untried",       [KPICK_STATE_WINNER] = "winner",
    [KPICK_STATE_SLOWER] = "slower",         [KPICK_STATE_TIED] = "tied",
    [KPICK_STATE_UNRESOLVED] = "unresolved", [KPICK_STATE_DECLINED] = "declined",
    [KPICK_STATE_FAILED] = "failed",         [KPICK_STATE_REJECTED] = "rejected",
    [KPICK_STATE_UNCHECKED] = "unchecked",
};
enum {
    VERDICT_COUNT = sizeof verdict_words / sizeof *verdict_words,
    STATE_COUNT = sizeof state_words / sizeof *state_words
};

static const char newer_format[] = "is in the format of a newer kpick";

int entry_compare_impl_names(const void *left, const void *right)
{
    return strcmp(((const cache_impl *)left)->name, ((const cache_impl *)right)->name);
}

/* ---- Reading ------------------------------------------------------------------------------- */

static entry_kind damaged(parsed_entry *entry, const char *fault)
{
    entry->fault = fault;
    return ENTRY_DAMAGED;
}

static entry_kind newer(parsed_entry *entry, const char *fault)
{
    entry->fault = fault;
    return ENTRY_NEWER;
}

/* -1 for an unknown word. */
static int value_of(const char *word, const char *const *words, int count)
{
    for (int value = 0; value < count; value++)
        if (words[value] && strcmp(words[value], word) == 0)
            return value;
    return -1;
}

static const json_t *field(const parsed_entry *entry, const char *name)
{
    return json_object_get(entry->fields, name);
}

static const char *text_field(const parsed_entry *entry, const char *name)
{
    return json_string_value(field(entry, name));
}

static entry_kind read_impl(parsed_entry *entry, const json_t *row, cache_impl *impl)
{
    const char *state = json_string_value(json_array_get(row, ROW_STATE));
    const json_t *samples = json_array_get(row, ROW_SAMPLES);
    const json_t *estimate = json_array_get(row, ROW_ESTIMATE_PS);
    impl->name = json_string_value(json_array_get(row, ROW_NAME));
    impl->version = json_string_value(json_array_get(row, ROW_VERSION));
    if (entry->claimed != ENTRY_SOUND)
        return impl->name && impl->version
                   ? ENTRY_SOUND
                   : damaged(entry, "has an impl that is not [name, version]");
    if (!impl->name || !impl->version || !state || !is_json_count(samples, UINT32_MAX) ||
        !is_json_count(estimate, INT64_MAX))
        return damaged(entry, "has an impl that is not [name, version, state, samples, estimate]");

    int known_state = value_of(state, state_words, STATE_COUNT);
    if (known_state < 0)
        return newer(entry, "gives an impl a state that this kpick does not know");
    impl->state = (kpick_impl_state)known_state;
    impl->samples = (uint32_t)json_integer_value(samples);
    impl->estimate_ns = (double)json_integer_value(estimate) / 1000;
    const char *why = json_string_value(json_array_get(row, ROW_WHY));
    impl->why = why ? strdup(why) : NULL;
    if (why && !impl->why)
        return ENTRY_NO_MEMORY;
    if ((impl->state == KPICK_STATE_WINNER) != (impl->place == 0))
        return damaged(entry, "does not have exactly one winner, first among its impls");
    return ENTRY_SOUND;
}

static entry_kind read_impls(parsed_entry *entry)
{
    const json_t *rows = field(entry, "impls");
    size_t count = json_array_size(rows);
    if (count == 0 || count > KPICK_MAX_IMPLS)
        return damaged(entry, "has no \"impls\" list of 1 to 4096 impls");
    cache_impl *impls = calloc(count, sizeof *impls);
    if (!impls)
        return ENTRY_NO_MEMORY;
    entry->decision.impls = impls;
    entry->decision.impl_count = count;

    for (size_t i = 0; i < count; i++) {
        impls[i].place = (uint32_t)i;
        entry_kind kind = read_impl(entry, json_array_get(rows, i), &impls[i]);
        if (kind != ENTRY_SOUND)
            return kind;
    }
    qsort(impls, count, sizeof *impls, entry_compare_impl_names);
    for (size_t i = 1; i < count; i++)
        if (strcmp(impls[i - 1].name, impls[i].name) == 0)
            return damaged(entry, "names an impl twice");
    return ENTRY_SOUND;
}

static entry_kind read_decision(parsed_entry *entry)
{
    cache_decision *decision = &entry->decision;
    const char *verdict = text_field(entry, "verdict");
    if (!verdict)
        return damaged(entry, "has no \"verdict\" string");
    if (!shape_from_json(field(entry, "shape"), entry->shape, &decision->rank))
        return damaged(entry, "has no \"shape\" list of at most 16 integers");

    int known_verdict = value_of(verdict, verdict_words, VERDICT_COUNT);
    if (known_verdict < 0)
        return newer(entry, "has a verdict that this kpick does not know");
    decision->verdict = (kpick_verdict)known_verdict;
    return read_impls(entry);
}

static entry_kind read_model(parsed_entry *entry)
{
    if (!is_json_count(field(entry, "rank"), KPICK_MAX_RANK))
        return damaged(entry, "has no \"rank\" from 0 to 16");
    entry->decision.rank = (size_t)json_integer_value(field(entry, "rank"));
    entry_kind kind = read_impls(entry);
    return kind == ENTRY_SOUND ? model_fields_read(entry->fields, entry) : kind;
}

static entry_kind read_search(parsed_entry *entry)
{
    if (!shape_from_json(field(entry, "shape"), entry->shape, &entry->decision.rank))
        return damaged(entry, "has no \"shape\" list of at most 16 integers");
    entry_kind kind = read_impls(entry);
    if (kind != ENTRY_SOUND)
        return kind;
    kpick_status status = search_log_read(entry->fields, &entry->search, &entry->fault);
    return status == KPICK_OK ? ENTRY_SEARCH : entry->fault ? ENTRY_DAMAGED : ENTRY_NO_MEMORY;
}

static entry_kind read_fields(parsed_entry *entry)
{
    _Static_assert(KPICK_MAX_RANK == 16 && KPICK_MAX_IMPLS == 4096, "more needs a newer format");
    json_int_t format = json_integer_value(field(entry, "kpick_cache"));
    const char *kind = text_field(entry, "kind");
    if (format == MODEL_FORMAT && kind)
        entry->claimed = strcmp(kind, "model") == 0    ? ENTRY_MODEL
                         : strcmp(kind, "search") == 0 ? ENTRY_SEARCH
                                                       : ENTRY_SOUND;
    if (format > DECISION_FORMAT && entry->claimed == ENTRY_SOUND)
        return newer(entry, newer_format);
    if (format < 1)
        return damaged(entry, "has no \"kpick_cache\" format number");

    cache_decision *decision = &entry->decision;
    decision->op = text_field(entry, "op");
    decision->device = text_field(entry, "device");
    decision->clock = text_field(entry, "clock");
    const json_t *tag = field(entry, "tag");
    decision->tag = tag ? json_string_value(tag) : "";
    decision->build = text_field(entry, "build");
    const json_t *check = field(entry, "check");
    decision->check = check ? json_string_value(check) : "";
    const json_t *bucket = field(entry, "bucket");
    decision->is_bucket = json_is_true(bucket);
    decision->shape = entry->shape;
    if (!decision->op)
        return damaged(entry, "has no \"op\" string");
    if (!decision->device)
        return damaged(entry, "has no \"device\" string");
    if (!decision->clock)
        return damaged(entry, "has no \"clock\" string");
    if (!decision->tag)
        return damaged(entry, "has a \"tag\" that is not a string");
    if (!decision->check)
        return damaged(entry, "has a \"check\" that is not a string");
    if (bucket && !json_is_boolean(bucket))
        return damaged(entry, "has a \"bucket\" that is not true or false");
    return entry->claimed == ENTRY_MODEL    ? read_model(entry)
           : entry->claimed == ENTRY_SEARCH ? read_search(entry)
                                            : read_decision(entry);
}

/* The number that a line starts with, as far as is needed to tell a newer one; else 0. */
static int leading_format(const char *line, size_t length)
{
    size_t at = strlen(ENTRY_START);
    if (length < at || memcmp(line, ENTRY_START, at) != 0)
        return 0;
    int format = 0;
    for (; at < length && line[at] >= '0' && line[at] <= '9' && format <= MODEL_FORMAT; at++)
        format = format * 10 + (line[at] - '0');
    return format;
}

/* Even if it is cut before that much. */
static bool starts_as(const char *start, const char *line, size_t length)
{
    return strncmp(line, start, length < strlen(start) ? length : strlen(start)) == 0;
}

void entry_release(parsed_entry *entry)
{
    for (size_t i = 0; i < entry->decision.impl_count; i++)
        free(entry->decision.impls[i].why);
    free(entry->decision.impls);
    free(entry->model.costs);
    free(entry->model.settings);
    search_log_clear(&entry->search);
    json_decref(entry->fields);
    *entry = (parsed_entry){0};
}

static entry_kind read_line(const char *line, size_t length, parsed_entry *entry)
{
    if (length > ENTRY_MAX_BYTES)
        return damaged(entry, "is longer than the limit of 8 MiB");
    if (length == 0 || line[0] != '{')
        return damaged(entry, "is not a JSON object");
    if (line[length - 1] != '}')
        return damaged(entry, "is cut short");

    kpick_status status = parse_json(line, length, &entry->fields, &entry->fault);
    if (status != KPICK_OK)
        return status == KPICK_ERROR_NO_MEMORY ? ENTRY_NO_MEMORY : ENTRY_DAMAGED;
    return read_fields(entry);
}

/* A newer format or kind may have other limits, so what would be damage here is none there. */
entry_kind entry_parse(const char *line, size_t length, parsed_entry *entry)
{
    entry_release(entry);
    int format = leading_format(line, length);
    if (format > MODEL_FORMAT)
        return newer(entry, newer_format);
    entry_kind kind = read_line(line, length, entry);
    if (kind == ENTRY_DAMAGED && format == MODEL_FORMAT && entry->claimed == ENTRY_SOUND &&
        !starts_as(MODEL_START, line, length) && !starts_as(SEARCH_START, line, length))
        return newer(entry, newer_format);
    return kind;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* "" for a value that the format lacks, which then fails to parse as sound. */
static const char *word_for(unsigned value, const char *const *words, unsigned count)
{
    return value < count && words[value] ? words[value] : "";
}

/* Whole numbers read and print alike in every locale. */
static json_int_t picoseconds(double nanoseconds)
{
    double scaled = nanoseconds * 1000;
    return scaled > 0 && scaled < 0x1p63 ? llround(scaled) : 0;
}

int entry_compare_places(const void *left, const void *right)
{
    uint32_t left_place = ((const cache_impl *)left)->place;
    uint32_t right_place = ((const cache_impl *)right)->place;
    if (left_place != right_place)
        return left_place < right_place ? -1 : 1;
    return entry_compare_impl_names(left, right);
}

/* A reason comes from the application, and may be cut in the midst of a letter. */
static json_t *why_to_json(const char *why)
{
    char printable[MAX_WHY_BYTES + 1];
    snprintf(printable, sizeof printable, "%s", why);
    text_make_printable(printable);
    return json_string(printable);
}

static json_t *impl_to_json(const cache_impl *impl)
{
    json_t *row = json_pack("[sssII]", impl->name, impl->version,
                            word_for(impl->state, state_words, STATE_COUNT),
                            (json_int_t)impl->samples, picoseconds(impl->estimate_ns));
    return row && impl->why && *impl->why ? list_with(row, why_to_json(impl->why)) : row;
}

static json_t *impls_to_json(const cache_decision *decision)
{
    cache_impl *ranked = malloc(decision->impl_count * sizeof *ranked);
    if (!ranked)
        return NULL;
    memcpy(ranked, decision->impls, decision->impl_count * sizeof *ranked);
    qsort(ranked, decision->impl_count, sizeof *ranked, entry_compare_places);

    json_t *rows = json_array();
    for (size_t i = 0; rows && i < decision->impl_count; i++)
        rows = list_with(rows, impl_to_json(&ranked[i]));
    free(ranked);
    return rows;
}

static bool add_field(json_t *object, const char *name, json_t *value)
{
    return json_object_set_new(object, name, value) == 0;
}

/* Takes the object, and ends it with the fields that all keys have. */
static char *finish_line(json_t *object, bool whole, const cache_decision *key)
{
    bool is_checked = key->check && *key->check;
    whole = whole && add_field(object, "clock", json_string(key->clock)) &&
            add_field(object, "device", json_string(key->device)) &&
            (!*key->tag || add_field(object, "tag", json_string(key->tag))) &&
            (!is_checked || add_field(object, "check", json_string(key->check))) &&
            (!key->is_bucket || add_field(object, "bucket", json_true())) &&
            (!key->build || add_field(object, "build", json_string(key->build)));
    char *line = whole ? print_json_line(object) : NULL;
    json_decref(object);
    return line;
}

char *entry_print(const cache_decision *decision)
{
    const char *verdict = word_for(decision->verdict, verdict_words, VERDICT_COUNT);
    json_t *object = json_object();
    bool whole = add_field(object, "kpick_cache", json_integer(DECISION_FORMAT)) &&
                 add_field(object, "op", json_string(decision->op)) &&
                 add_field(object, "shape", shape_json(decision->shape, decision->rank)) &&
                 add_field(object, "verdict", json_string(verdict)) &&
                 add_field(object, "impls", impls_to_json(decision));
    return finish_line(object, whole, decision);
}

char *entry_print_model(const cache_decision *key, const cache_model *learned)
{
    json_t *object = json_object();
    bool whole = add_field(object, "kpick_cache", json_integer(MODEL_FORMAT)) &&
                 add_field(object, "kind", json_string("model")) &&
                 add_field(object, "op", json_string(key->op)) &&
                 add_field(object, "rank", json_integer((json_int_t)key->rank)) &&
                 add_field(object, "impls", model_impls_json(key)) &&
                 add_field(object, "settings", model_settings_json(learned)) &&
                 add_field(object, "costs", model_costs_json(learned, key->rank));
    return finish_line(object, whole, key);
}

char *entry_print_search(const cache_decision *key, const search_log *log,
                         const kpick_parameter *parameters)
{
    json_t *object = json_object();
    bool whole = add_field(object, "kpick_cache", json_integer(MODEL_FORMAT)) &&
                 add_field(object, "kind", json_string("search")) &&
                 add_field(object, "op", json_string(key->op)) &&
                 add_field(object, "shape", shape_json(key->shape, key->rank)) &&
                 add_field(object, "impls", model_impls_json(key));
    object = object_with(object, search_log_json(log, parameters));
    return finish_line(object, whole && object, key);
}
