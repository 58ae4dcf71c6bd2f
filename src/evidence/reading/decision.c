#include "evidence/reading/decision.h"

#include <math.h>
#include <string.h>

#include "evidence/reading/search.h"

enum { MAX_ROWS = 1 << 24, MAX_WARNINGS_READ = 256 };

static size_t read_shape(reading *in, const json_t *object, const char *name, int64_t *shape)
{
    const json_t *list = field_list(in, object, name, KPICK_MAX_RANK);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_integer(json_array_get(list, i)))
            reading_fail(in, "\"%s\" must hold integers", name);
        shape[i] = json_integer_value(json_array_get(list, i));
    }
    return json_array_size(list);
}

static kpick_impl_state read_state(reading *in, const json_t *object)
{
    const char *words[KPICK_STATE_UNCHECKED + 2] = {0};
    for (kpick_impl_state each = 0; each <= KPICK_STATE_UNCHECKED; each++)
        words[each] = kpick_impl_state_name(each);
    return (kpick_impl_state)field_word(in, object, "state", words);
}

static void read_outcome(reading *in, const json_t *object, evidence_decision *out)
{
    const char *verdicts[KPICK_PROVISIONAL + 2] = {0}, *sources[KPICK_SOURCE_PREDICTED + 2] = {0};
    for (kpick_verdict each = 0; each <= KPICK_PROVISIONAL; each++)
        verdicts[each] = kpick_verdict_name(each);
    for (kpick_source each = 0; each <= KPICK_SOURCE_PREDICTED; each++)
        sources[each] = kpick_source_name(each);
    out->verdict = (kpick_verdict)field_word(in, object, "verdict", verdicts);
    out->source = (kpick_source)field_word(in, object, "source", sources);
    out->estimate_ns = field_amount(in, object, "estimate_ns");
    out->margin = field_amount(in, object, "margin");
}

static void read_impls(reading *in, const json_t *object, evidence_decision *out)
{
    const json_t *list = field_list(in, object, "impls", KPICK_MAX_IMPLS);
    kpick_impl_evidence *impls = reading_allocate(in, json_array_size(list), sizeof *impls);
    for (size_t i = 0; impls && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        fields_read(in, item, impl_fields, &impls[i]);
        impls[i].state = read_state(in, item);
        impls[i].predicted_ns = field_amount(in, item, "predicted_ns");
        if (out->source == KPICK_SOURCE_PREDICTED && impls[i].state == KPICK_STATE_WINNER)
            impls[i].state = KPICK_STATE_UNTRIED;
        if (!impls[i].name || !impls[i].reason)
            reading_fail(in, "an impl must have a \"name\" and a \"reason\"");
    }
    out->impls = impls;
    out->impl_count = reading_holds(in) ? json_array_size(list) : 0;
}

static uint32_t read_impl_name(reading *in, const json_t *object, const char *field,
                               const evidence_decision *decision)
{
    const char *name = json_string_value(json_object_get(object, field));
    for (uint32_t i = 0; name && i < decision->impl_count; i++)
        if (strcmp(decision->impls[i].name, name) == 0)
            return i;
    reading_fail(in, "\"%s\" must name one of the impls", field);
    return 0;
}

static void read_warnings(reading *in, const json_t *object, evidence_decision *out)
{
    const json_t *list = field_list(in, object, "warnings", MAX_WARNINGS_READ);
    kpick_warning *warnings = reading_allocate(in, json_array_size(list), sizeof *warnings);
    for (size_t i = 0; warnings && i < json_array_size(list); i++)
        warnings[i] = (kpick_warning){field_text(in, json_array_get(list, i), "kind"),
                                      field_text(in, json_array_get(list, i), "text")};
    out->warnings = warnings;
    out->warning_count = json_array_size(list);
}

static double read_time(reading *in, const json_t *value)
{
    if (!json_is_number(value) && !json_is_null(value))
        reading_fail(in, "a sample's times must be numbers or null");
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static race_entry read_sample(reading *in, const json_t *row, uint32_t last_entrant)
{
    size_t size = json_array_size(row);
    if (size < 6 || size == 7)
        reading_fail(in, "a sample's row must have 6 or 8 items");
    race_entry entry = {.news = TOLD_SAMPLE, .started = 1};
    entry.entrant =
        value_count(in, json_array_get(row, 0), "entrant", last_entrant) & RACE_MAX_ENTRANT;
    entry.taken = (sample){
        read_time(in, json_array_get(row, 1)),
        read_time(in, json_array_get(row, 2)),
        (uint32_t)value_count(in, json_array_get(row, 3), "runs", UINT32_MAX),
        (sample_quality)value_count(in, json_array_get(row, 4), "quality", SAMPLE_IMPOSSIBLE),
    };
    entry.warmup = value_count(in, json_array_get(row, 5), "warmup", 1) == 1;
    if (size >= 8) {
        entry.started =
            value_count(in, json_array_get(row, 6), "started", RACE_MAX_STARTED) & RACE_MAX_STARTED;
        entry.behind =
            value_count(in, json_array_get(row, 7), "behind", RACE_MAX_BEHIND) & RACE_MAX_BEHIND;
    }
    return entry;
}

static race_entry read_event(reading *in, const json_t *row, uint32_t last_entrant)
{
    const double longest_surcharge_ns = 9e18;
    race_entry entry = {.taken.elapsed_ns = field_amount(in, row, "ns")};
    entry.news = field_word(in, row, "event", news_words) & 0x7FU;
    entry.entrant = field_count(in, row, "entrant", last_entrant) & RACE_MAX_ENTRANT;
    entry.started = field_count(in, row, "started", RACE_MAX_STARTED) & RACE_MAX_STARTED;
    entry.behind = field_count(in, row, "behind", RACE_MAX_BEHIND) & RACE_MAX_BEHIND;
    if (entry.news == TOLD_SAMPLE || entry.taken.elapsed_ns > longest_surcharge_ns)
        reading_fail(in, "a row is neither a sample nor a possible event");
    return entry;
}

static void read_rules(reading *in, const json_t *object, uint32_t entrants, race_rules *rules)
{
    fields_read(in, object, rules_fields, rules);
    rules->entrants = entrants;
    rules->seed = field_hex(in, object, "seed");
    if (rules->fallback >= entrants ||
        (rules->incumbent >= entrants && rules->incumbent != RACE_NOBODY))
        reading_fail(in, "a race's fallback and incumbent must be among its entrants");
    if (rules->active_trials > KPICK_MAX_TRIALS || rules->warmup_trials > KPICK_MAX_TRIALS ||
        rules->max_trials > KPICK_MAX_TRIALS)
        reading_fail(in, "a race's counts of trials must be at most %u", KPICK_MAX_TRIALS);
}

static const evidence_race *read_race(reading *in, const json_t *object,
                                      const evidence_decision *decision)
{
    const json_t *field = field_list(in, object, "entrants", KPICK_MAX_IMPLS);
    const json_t *list = field_list(in, object, "rows", MAX_ROWS);
    uint32_t count = (uint32_t)json_array_size(field), row_count = (uint32_t)json_array_size(list);
    evidence_race *out = reading_allocate(in, 1, sizeof *out);
    evidence_entrant *entrants = reading_allocate(in, count, sizeof *entrants);
    race_entry *rows = reading_allocate(in, row_count, sizeof *rows);
    if (!out || !entrants || !rows)
        return NULL;
    *out = (evidence_race){.entrants = entrants, .rows = rows, .row_count = row_count};
    read_rules(in, field_object(in, object, "rules"), count, &out->rules);
    out->verdict = (race_verdict)field_word(in, object, "verdict", race_verdict_words);
    out->is_complete = field_flag(in, object, "complete");
    out->is_below_floor = json_is_true(json_object_get(object, "below_floor"));
    out->had_unchecked = field_flag(in, object, "had_unchecked");
    out->digest = field_hex(in, object, "digest");
    for (uint32_t i = 0; i < count && reading_holds(in); i++) {
        const json_t *item = json_array_get(field, i);
        entrants[i] =
            (evidence_entrant){read_impl_name(in, item, "impl", decision),
                               (entrant_state)field_word(in, item, "state", entrant_state_words),
                               field_amount(in, item, "estimate_ns")};
    }
    for (uint32_t i = 0; i < row_count && reading_holds(in); i++) {
        const json_t *row = json_array_get(list, i);
        rows[i] =
            json_is_array(row) ? read_sample(in, row, count - 1) : read_event(in, row, count - 1);
    }
    return reading_holds(in) ? out : NULL;
}

static void list_samples(reading *in, evidence_decision *out)
{
    const evidence_race *told = out->race;
    evidence_sample *samples = reading_allocate(in, told->row_count, sizeof *samples);
    double at_ns = 0;
    for (uint32_t i = 0; samples && i < told->row_count; i++) {
        const race_entry *row = &told->rows[i];
        if (row->news != TOLD_SAMPLE)
            continue;
        bool is_possible = sample_is_possible(row->taken);
        samples[out->sample_count++] = (evidence_sample){
            .impl = told->entrants[row->entrant].impl,
            .runs = row->taken.runs,
            .at_ns = at_ns,
            .elapsed_ns = isnan(row->taken.elapsed_ns) ? 0 : row->taken.elapsed_ns,
            .stalled_ns = isnan(row->taken.stalled_ns) ? 0 : row->taken.stalled_ns,
            .quality =
                is_possible ? (kpick_sample_quality)row->taken.quality : KPICK_SAMPLE_IMPOSSIBLE,
            .warmup = row->warmup,
        };
        at_ns += is_possible ? row->taken.elapsed_ns * row->taken.runs : 0;
    }
    out->samples = samples;
}

static bool has_field(const json_t *object, const char *name)
{
    return json_object_get(object, name) && !json_is_null(json_object_get(object, name));
}

/* A frozen context locks its prediction in, and so writes it as a winner too, with a winner's state
 * and warnings. It has won nothing, so no command is told of those. */
static void read_choice(reading *in, const json_t *object, evidence_decision *out)
{
    out->winner = out->prediction = EVIDENCE_NO_IMPL;
    if (out->source == KPICK_SOURCE_PREDICTED) {
        out->prediction = read_impl_name(in, object, "prediction", out);
        out->warning_count = has_field(object, "winner") ? 0 : out->warning_count;
    } else if (has_field(object, "winner")) {
        out->winner = read_impl_name(in, object, "winner", out);
    }
}

void decision_read(reading *in, const json_t *object, evidence_decision *out)
{
    *out = (evidence_decision){.op = field_text(in, object, "op")};
    out->rank = read_shape(in, object, "shape", out->shape);
    if (read_shape(in, object, "bucket", out->bucket) != out->rank)
        reading_fail(in, "\"bucket\" must be as long as \"shape\"");
    out->shape_names = field_text_or_null(in, object, "shape_names");
    out->arch = field_text(in, object, "arch");
    out->device = field_text(in, object, "device");
    out->clock = field_text(in, object, "clock");
    out->label = field_text_or_null(in, object, "label");
    out->failure = field_text_or_null(in, object, "failure");
    out->wrong_pick = field_flag(in, object, "wrong_pick");
    out->flops = field_amount(in, object, "flops");
    out->bytes = field_amount(in, object, "bytes");
    out->calls = field_amount(in, object, "calls");
    read_outcome(in, object, out);
    read_impls(in, object, out);
    fields_read(in, field_object(in, object, "validity"), validity_fields, &out->validity);
    read_warnings(in, object, out);
    read_choice(in, object, out);
    searches_read(in, object, out);
    if (has_field(object, "race"))
        out->race = read_race(in, field_object(in, object, "race"), out);
    if (out->race)
        list_samples(in, out);
}
