/* A comparison as a table, or as JSON. */
#include <math.h>

#include "cli/base/output.h"
#include "cli/base/table.h"
#include "cli/compare/job.h"
#include "evidence/decision_json.h"
#include "support/text.h"

static json_t *if_known(double value)
{
    return value > 0 && isfinite(value) ? json_real(value) : json_null();
}

static double first_call_ns(const compare_job *job, size_t side)
{
    return side ? job->result.b_first_ns : job->result.a_first_ns;
}

static json_t *side_json(const compare_job *job, size_t side)
{
    return json_pack("{s:o,s:o,s:o}", "impl", json_from_text(job->impls[side]), "run_ns",
                     if_known(side ? job->result.b_ns : job->result.a_ns), "first_call_ns",
                     if_known(first_call_ns(job, side)));
}

static void print_as_json(const compare_job *job)
{
    const kpick_comparison *result = &job->result;
    json_t *shape = shape_json(job->shape.shape, job->shape.rank), *warnings = json_array();
    for (size_t i = 0; i < job->warning_count; i++)
        json_list_add(&warnings, json_pack("{s:s,s:o}", "kind", job->warnings[i].kind, "text",
                                           json_from_text(job->warnings[i].text)));
    bool is_within = job->claim.within > 0;
    print_json(json_pack(
        "{s:i,s:o,s:o,s:o,s:o,s:o,s:{s:f},s:s,s:o,s:o,s:o,s:f,s:I,s:f,s:b,s:s,s:b,s:b,s:b,s:f,s:I,"
        "s:o,s:o}",
        "kpick_compare", 1, "op", json_from_text(job->op), "shape", shape, "device",
        json_from_text(job->device), "a", side_json(job, 0), "b", side_json(job, 1), "claim",
        is_within ? "within" : "at_least", is_within ? job->claim.within : job->claim.at_least,
        "answer", kpick_answer_name((kpick_answer)result->answer), "ratio", if_known(result->ratio),
        "low", if_known(result->low), "high", if_known(result->high), "confidence", 0.95, "pairs",
        (json_int_t)result->pairs, "disturbed", result->disturbed, "stall_evidence",
        result->stall_evidence, "clock", result->clock, "flushed", result->flushed, "verified",
        result->verified, "below_floor", result->below_floor, "floor_ns", result->floor_ns,
        "elapsed_ns", (json_int_t)result->elapsed_ns, "summary", json_from_text(result->summary),
        "warnings", warnings));
}

static void print_figures(const compare_job *job)
{
    const kpick_comparison *result = &job->result;
    text_table table = {.alignment = "llrr"};
    table_add(&table, "side");
    table_add(&table, "impl");
    table_add(&table, "time");
    table_add(&table, "first call");
    for (size_t side = 0; side < 2; side++) {
        table_add(&table, "%s", side ? "B" : "A");
        table_add(&table, "%s", job->impls[side]);
        table_add(&table, "%s", duration_text(side ? result->b_ns : result->a_ns).text);
        double first_ns = first_call_ns(job, side);
        table_add(&table, "%s", first_ns > 0 ? duration_text(first_ns).text : "-");
    }
    table_finish(&table);
    print_line(COLOUR_NONE, "A / B: %.4g, 95%% interval %.4g to %.4g", result->ratio, result->low,
               result->high);
    print_line(COLOUR_NONE, "%u pairs in %s, by %s; %.1f%% %s; %s caches; %s", result->pairs,
               duration_text((double)result->elapsed_ns).text, result->clock,
               100 * result->disturbed, result->stall_evidence ? "disturbed" : "seem disturbed",
               result->flushed ? "flushed" : "warm", result->verified ? "verified" : "unverified");
}

void compare_job_print(const compare_job *job)
{
    if (job->json) {
        print_as_json(job);
        return;
    }
    print_line(COLOUR_BOLD, "%s %s on %s", job->op,
               shape_text(job->shape.shape, job->shape.rank).text, job->device);
    if (job->result.ratio > 0)
        print_figures(job);
    for (size_t i = 0; i < job->warning_count; i++)
        print_line(COLOUR_NONE, "warning: %s", job->warnings[i].text);
    print_line(job->result.answer == KPICK_HOLDS   ? COLOUR_GOOD
               : job->result.answer == KPICK_FAILS ? COLOUR_BAD
                                                   : COLOUR_BOLD,
               "%s", job->result.summary);
}
