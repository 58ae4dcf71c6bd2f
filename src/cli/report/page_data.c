#include "cli/report/report.h"
#include "evidence/writer.h"

static json_t *words;

static json_t *word(const char *text)
{
    words = words ? words : json_object();
    if (!json_object_get(words, text))
        json_object_set_new(words, text, json_integer((json_int_t)json_object_size(words)));
    return json_incref(json_object_get(words, text));
}

json_t *page_word_list(void)
{
    json_t *list = json_array();
    FOR_VALUES (place, words)
        json_array_append_new(list, json_string(KEY_OF(place)));
    return list;
}

/* Kept within bounds that the page's scales can divide by each other. It is whole where six digits
 * would show no fraction, which is shorter. */
static json_t *number(double value)
{
    if (!(value > 0))
        return json_integer(0);
    value = fmin(fmax(value, 1e-9), 1e18);
    return value >= 1e5 && value < 1e15 ? json_integer(llround(value)) : json_real(value);
}

static json_t *shape_as_strings(const evidence_decision *decision)
{
    json_t *shape = json_array();
    for (size_t i = 0; i < decision->rank; i++)
        json_array_append_new(shape, json_sprintf("%" PRId64, decision->shape[i]));
    return shape;
}

/* One for each integer, with commas between. */
static json_t *names_word(const evidence_decision *decision)
{
    integer_names names = shape_names_split(decision->shape_names, decision->rank);
    char text[sizeof names.of], *end = text;
    *end = '\0';
    for (size_t i = 0; i < decision->rank; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), names.of[i]);
    return word(text);
}

json_t *page_index_entry(const evidence_decision *decision, size_t file)
{
    json_t *impls = json_array(), *kinds = json_array();
    for (size_t i = 0; i < decision->impl_count; i++) {
        json_array_append_new(impls, word(decision->impls[i].name));
        json_array_append_new(impls, word(kpick_impl_state_name(decision->impls[i].state)));
        json_array_append_new(impls, number(decision->impls[i].estimate_ns));
    }
    for (size_t i = 0; i < decision->warning_count; i++)
        json_array_append_new(kinds, json_string(decision->warnings[i].kind));
    return json_pack("{sI ss so so so ss? ss? ss* ss sb sb so so so so so}", "file",
                     (json_int_t)file, "op", decision->op, "device", word(decision->device),
                     "shape", shape_as_strings(decision), "names", names_word(decision), "label",
                     decision->label, "winner", decision_impl_name(decision, decision->winner),
                     "prediction", decision_impl_name(decision, decision->prediction), "verdict",
                     decision_verdict_word(decision), "wrong_pick", decision->wrong_pick, "failed",
                     decision->failure != NULL, "estimate_ns", number(decision->estimate_ns),
                     "margin", number(decision->margin), "flops", number(decision->flops),
                     "warnings", kinds, "impls", impls);
}

static json_t *sample_row(const evidence_sample *taken)
{
    return json_pack("[i o o o I o i]", (int)taken->impl, number(taken->at_ns),
                     number(taken->elapsed_ns), number(taken->stalled_ns), (json_int_t)taken->runs,
                     word(sample_quality_word(taken->quality)), taken->warmup);
}

static json_t *known_validity(const kpick_validity *validity)
{
    json_t *out =
        json_pack("{sb sb ss* ss*}", "verified", validity->verified, "flushed", validity->flushed,
                  "governor", validity->governor, "gpu_throttle", validity->gpu_throttle);
    json_t *all = validity_json(validity);
    FOR_VALUES (figure, all)
        if (json_is_number(figure) && json_number_value(figure) >= 0)
            json_object_set_new(out, KEY_OF(figure), number(json_number_value(figure)));
    json_decref(all);
    return out;
}

json_t *page_detail(const evidence_decision *decision)
{
    json_t *impls = json_array(), *samples = json_array(), *warnings = json_array();
    for (size_t i = 0; i < decision->impl_count; i++)
        json_array_append_new(impls, json_pack("[I s o]", (json_int_t)decision->impls[i].samples,
                                               decision->impls[i].reason,
                                               number(decision->impls[i].predicted_ns)));
    for (size_t i = 0; i < decision->sample_count; i++)
        json_array_append_new(samples, sample_row(&decision->samples[i]));
    for (size_t i = 0; i < decision->warning_count; i++)
        json_array_append_new(warnings, json_string(decision->warnings[i].text));
    json_t *detail =
        json_pack("{ss ss ss? so so so so}", "source", kpick_source_name(decision->source), "clock",
                  decision->clock, "failure", decision->failure, "validity",
                  known_validity(&decision->validity), "warnings", warnings, "impls", impls,
                  "samples", samples);
    return decision->search_count
               ? object_with(detail, json_pack("{so}", "searches", searches_summary(decision)))
               : detail;
}

static json_t *facts_json(const evidence_fact *facts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("[s s]", facts[i].name, facts[i].value));
    return list;
}

static json_t *share_json(const evidence_share *share)
{
    return json_pack("{ss sf sf sf sf}", "op", share->op, "time_ns", share->time_ns, "share",
                     share->share, "gain_if_twice_as_fast", share->gain_if_twice_as_fast,
                     "gain_limit", share->gain_limit);
}

static json_t *stress_json(const evidence_stress *arch)
{
    return json_pack("{ss ss? ss? sb sI sI sI sI sI sI sI sI}", "arch", arch->arch, "device",
                     arch->device, "failure", arch->failure, "holds", arch->holds, "runs",
                     (json_int_t)arch->runs, "wrong", (json_int_t)arch->wrong, "model_wrong",
                     (json_int_t)arch->model_wrong, "clear", (json_int_t)arch->clear, "tie",
                     (json_int_t)arch->tie, "provisional", (json_int_t)arch->provisional,
                     "checked_trials", (json_int_t)arch->checked_trials, "stalled_trials",
                     (json_int_t)arch->stalled_trials);
}

json_t *page_file(const evidence_file *file, const char *path)
{
    json_t *shares = json_array(), *stress = json_array();
    for (size_t i = 0; i < file->share_count; i++)
        json_array_append_new(shares, share_json(&file->shares[i]));
    for (size_t i = 0; i < file->stress_count; i++)
        json_array_append_new(stress, stress_json(&file->stress[i]));
    return json_pack("{so ss so so so so}", "path", json_from_text(path), "version", file->version,
                     "environment", facts_json(file->environment, file->environment_count),
                     "shares", shares, "stress", stress, "stress_settings",
                     facts_json(file->stress_settings, file->stress_setting_count));
}
