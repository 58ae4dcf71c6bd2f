#include "evidence/decision_json.h"

#include <inttypes.h>

#include "cache/search_log.h"
#include "device/cpu_identity.h"
#include "evidence/format.h"
#include "evidence/snapshot.h"

static json_t *amount_json(double amount)
{
    return amount == 0 ? json_null() : exact_json(amount);
}

static json_t *field_json(field_type type, const void *member)
{
    switch (type) {
    case FIELD_FIGURE:
        return *(const double *)member < 0 ? json_null() : exact_json(*(const double *)member);
    case FIELD_AMOUNT:
        return amount_json(*(const double *)member);
    case FIELD_COUNT:
        return json_integer(*(const uint32_t *)member);
    case FIELD_CODE:
        return json_integer(*(const int *)member);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    default:
        return json_pack("s?", *(const char *const *)member);
    }
}

static json_t *fields_json(const stored_field *fields, const void *holder)
{
    json_t *object = json_object();
    for (const stored_field *each = fields; each->name; each++) {
        json_t *value = field_json(each->type, (const char *)holder + each->offset);
        if (json_object_set_new(object, each->name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

json_t *validity_json(const kpick_validity *validity)
{
    return fields_json(validity_fields, validity);
}

/* As text, since many readers of JSON keep only 53 bits of a number. */
static json_t *hex_json(uint64_t bits)
{
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64, bits);
    return json_string(text);
}

static json_t *row_json(const race_entry *row)
{
    const sample *taken = &row->taken;
    if (row->news != TOLD_SAMPLE) {
        json_t *event =
            json_pack("{ss si si si}", "event", news_words[row->news], "entrant", (int)row->entrant,
                      "started", (int)row->started, "behind", (int)row->behind);
        return row->news == TOLD_SURCHARGE
                   ? object_with(event, json_pack("{so}", "ns", exact_json(taken->elapsed_ns)))
                   : event;
    }
    json_t *list = list_with(json_array(), json_integer(row->entrant));
    list = list_with(list, exact_json(taken->elapsed_ns));
    list = list_with(list, exact_json(taken->stalled_ns));
    list = list_with(list, json_integer(taken->runs));
    list = list_with(list, json_integer(taken->quality));
    list = list_with(list, json_integer(row->warmup));
    if (row->started == 1 && row->behind == 0)
        return list;
    return list_with(list_with(list, json_integer(row->started)), json_integer(row->behind));
}

static json_t *race_json(const snapshot *copy)
{
    const race_story *story = copy->story;
    if (!story)
        return json_null();
    json_t *entrants = json_array(), *rows = json_array();
    for (uint32_t i = 0; i < story->rules.entrants; i++) {
        const story_entrant *each = &story->entrants[i];
        entrants = list_with(entrants,
                             json_pack("{ss ss so}", "impl", copy->impls[each->impl].evidence.name,
                                       "state", entrant_state_words[each->state], "estimate_ns",
                                       amount_json(each->estimate_ns)));
    }
    for (uint32_t i = 0; rows && i < story->row_count; i++)
        rows = list_with(rows, row_json(&story_rows(story)[i]));
    json_t *rules = object_with(json_pack("{so}", "seed", hex_json(story->rules.seed)),
                                fields_json(rules_fields, &story->rules));
    return json_pack("{so so ss sb sb sb so so}", "rules", rules, "entrants", entrants, "verdict",
                     race_verdict_words[story->verdict], "complete", story->is_complete,
                     "had_unchecked", story->had_unchecked, "below_floor", story->is_below_floor,
                     "digest", hex_json(rows_digest(story_rows(story), story->row_count)), "rows",
                     rows);
}

json_t *impl_json(const kpick_impl_evidence *seen)
{
    json_t *known = object_with(
        json_pack("{ss ss}", "name", seen->name, "state", kpick_impl_state_name(seen->state)),
        fields_json(impl_fields, seen));
    return seen->predicted_ns > 0 ? object_with(known, json_pack("{so}", "predicted_ns",
                                                                 exact_json(seen->predicted_ns)))
                                  : known;
}

static json_t *impls_json(const kpick_decision *decision)
{
    json_t *list = json_array();
    for (size_t i = 0; i < decision->impl_count; i++)
        list = list_with(list, impl_json(kpick_decision_impl(decision, i)));
    return list;
}

json_t *warning_json(const kpick_warning *warning)
{
    return json_pack("{ss ss}", "kind", warning->kind, "text", warning->text);
}

json_t *warnings_json(const kpick_decision *decision)
{
    json_t *list = json_array();
    const kpick_warning *each;
    for (size_t i = 0; (each = kpick_decision_warning(decision, i)); i++)
        list = list_with(list, warning_json(each));
    return list;
}

json_t *decision_json(const kpick_decision *decision)
{
    const snapshot *copy = (const snapshot *)decision;
    json_t *subject =
        json_pack("{ss so so ss* ss ss ss}", "op", decision->op, "shape",
                  shape_json(decision->shape, decision->rank), "bucket",
                  shape_json(decision->bucket, decision->rank), "shape_names",
                  decision->shape_names, "arch", kpick_arch_name(copy->arch), "device",
                  *copy->device ? copy->device : cpu_identity(), "clock", decision->clock);
    json_t *outcome = json_pack(
        "{ss? ss* ss ss so so so so so}", "winner", decision->winner, "prediction",
        decision->prediction, "verdict", kpick_verdict_name(decision->verdict), "source",
        kpick_source_name(decision->source), "estimate_ns", amount_json(decision->estimate_ns),
        "margin", amount_json(decision->margin), "flops", amount_json(copy->flops), "bytes",
        amount_json(copy->bytes), "calls", amount_json(copy->calls));
    json_t *grounds = json_pack("{so so so so}", "impls", impls_json(decision), "validity",
                                validity_json(&copy->assessed.validity), "warnings",
                                warnings_json(decision), "race", race_json(copy));
    if (json_array_size(copy->searches) > 0)
        grounds = object_with(grounds, json_pack("{sO}", "searches", copy->searches));
    return object_with(object_with(subject, outcome), grounds);
}

json_t *search_totals_json(const kpick_decision *decision)
{
    const json_t *searches = ((const snapshot *)decision)->searches;
    json_t *list = searches ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(searches); i++) {
        const json_t *each = json_array_get(searches, i);
        search_log log = {0};
        json_int_t ruled_out = 0;
        search_log_read(each, &log, &(const char *){NULL});
        for (size_t row = 0; row < log.count; row++)
            ruled_out += log.results[row].outcome != POINT_TIMED;
        list = list_with(list, json_pack("{sO sI sI sf}", "space", json_object_get(each, "space"),
                                         "points", (json_int_t)log.count, "ruled_out", ruled_out,
                                         "spent_ns", log.spent_ns));
        search_log_clear(&log);
    }
    return list;
}
