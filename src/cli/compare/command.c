/* kpick compare */
#include "cli/compare/compare.h"

static compare_job job = {.request.arch = "cpu",
                          .claim.struct_size = sizeof job.claim,
                          .result.struct_size = sizeof job.result};
static const kpick_comparison *const result = &job.result;
static uint64_t timeout_ns = 600 * SECOND_NS;

static void read_ratio(const option_spec *option, const char *text)
{
    double *ratio = option->field;
    if (!parse_decimal(text, "x", ratio) || *ratio <= 0)
        refuse("expected a ratio over 0, such as 1.5");
}

/* A bare 0.05 could be 5% or a hundredth of that. */
static void read_percentage(const option_spec *option, const char *text)
{
    double *share = option->field;
    if (!parse_decimal(text, "%", share) || *share <= 0 || (!strchr(text, '%') && *share < 1))
        refuse("expected a percentage over 0 with its sign, such as 5%%");
    *share /= 100;
}

static const option_spec options[] = {
    {"--shape", "M,N,...", "as many integers as the op takes", &job.shape, .read = read_shape},
    {"--at-least", "R", "claim that B is at least R times as fast as A (default: 1)",
     &job.claim.at_least, .read = read_ratio},
    {"--within", "X%", "or that neither takes over X% longer than the other", &job.claim.within,
     .read = read_percentage},
    ARCH_OPTION(&job.request.arch),
    PLUGIN_OPTION(&job.request.plugin),
    {"--budget", "TIME", "start no pair after this long (default: 600ms, more for long impls)",
     &job.claim.budget_ns, read_duration, 1, .most = DAY_NS},
    {"--timeout", "TIME", "give up this long after the budget, as on a hang (default: 10min)",
     &timeout_ns, read_duration, MILLISECOND_NS, .most = DAY_NS},
    {"--threads", "N", "add the bundled ops' impls on N threads", &job.request.threads, read_count,
     1, .most = KPICK_OPS_MAX_THREADS},
    {"--flush", NULL, "empty the caches before each run, whatever the op's policy",
     .field = &job.flush},
    JSON_OPTION,
    {0},
};

static json_t *if_known(double value)
{
    return value > 0 && isfinite(value) ? json_real(value) : json_null();
}

static json_t *side_json(const char *impl, double run_ns, double first_ns)
{
    return json_pack("{so so so}", "impl", json_from_text(impl), "run_ns", if_known(run_ns),
                     "first_call_ns", if_known(first_ns));
}

static void print_as_json(json_t *warnings)
{
    bool is_within = job.claim.within > 0;
    print_json(json_pack(
        "{si so so so so so s{sf} ss so so so sf sI sf sb ss sb sb sb sf sI so sO}",
        "kpick_compare", 1, "op", json_from_text(job.op), "shape",
        shape_json(job.shape.shape, job.shape.rank), "device", json_string(job.device), "a",
        side_json(job.impls[0], result->a_ns, result->a_first_ns), "b",
        side_json(job.impls[1], result->b_ns, result->b_first_ns), "claim",
        is_within ? "within" : "at_least", is_within ? job.claim.within : job.claim.at_least,
        "answer", kpick_answer_name((kpick_answer)result->answer), "ratio", if_known(result->ratio),
        "low", if_known(result->low), "high", if_known(result->high), "confidence", 0.95, "pairs",
        (json_int_t)result->pairs, "disturbed", result->disturbed, "stall_evidence",
        result->stall_evidence, "clock", result->clock, "flushed", result->flushed, "verified",
        result->verified, "below_floor", result->below_floor, "floor_ns", result->floor_ns,
        "elapsed_ns", (json_int_t)result->elapsed_ns, "summary", json_from_text(result->summary),
        "warnings", warnings));
}

static void print_as_text(const json_t *warnings)
{
    print_line(COLOUR_BOLD, "%s on %s", case_key_for(job.op, job.shape.shape, job.shape.rank).text,
               job.device);
    if (result->ratio > 0) {
        text_table table = {.alignment = "llrr"};
        ROW(table, "side", "impl", "time", "first call");
        ROW(table, "A", job.impls[0], TIME_OR_DASH(result->a_ns), TIME_OR_DASH(result->a_first_ns));
        ROW(table, "B", job.impls[1], TIME_OR_DASH(result->b_ns), TIME_OR_DASH(result->b_first_ns));
        table_finish(&table);
        say("A / B: %.4g, 95%% interval %.4g to %.4g", result->ratio, result->low, result->high);
        say("%u pairs in %s, by %s; %.1f%% %s; %s caches; %s", result->pairs,
            TIME(result->elapsed_ns), result->clock, 100 * result->disturbed,
            result->stall_evidence ? "disturbed" : "seem disturbed",
            result->flushed ? "flushed" : "warm", result->verified ? "verified" : "unverified");
    }
    FOR_ITEMS (warning, warnings)
        say("warning: %s", text_in(warning, "text"));
    print_line((colour[]){COLOUR_BOLD, COLOUR_GOOD, COLOUR_BAD}[result->answer], "%s",
               result->summary);
}

static exit_status run_compare(char **operands)
{
    if (!operands[0] || !operands[1] || !operands[2])
        refuse(
            "name an op and two impls, as in: kpick compare sgemm reference best --shape 64,64,64");
    if (operands[3])
        refuse("unexpected argument \"%.200s\" after OP A B", operands[3]);
    if (job.claim.at_least > 0 && job.claim.within > 0)
        refuse("choose one of --at-least and --within");
    if (job.claim.at_least == 0 && job.claim.within == 0)
        job.claim.at_least = 1;
    job.op = operands[0];
    COPY(job.impls[0], operands[1]);
    COPY(job.impls[1], operands[2]);
    json_t *warnings = json_array();
    job_end end = run_isolated(compare_in_worker, &job, sizeof job,
                               job.claim.budget_ns + timeout_ns, warnings);
    if (end.status != EXIT_HOLDS) {
        /* A crash or hang fails the claim, and a reader of JSON is told so too. */
        job.result = (kpick_comparison){.answer = KPICK_FAILS, .clock = ""};
        COPY(job.result.summary, TEXT("fails: %s", end.failure));
        if (end.status == EXIT_FAILED && wants_json && !interruption())
            print_as_json(warnings);
        give_up(end.status, "%s", end.failure);
    }
    wants_json ? print_as_json(warnings) : print_as_text(warnings);
    json_decref(warnings);
    return result->answer == KPICK_HOLDS   ? EXIT_HOLDS
           : result->answer == KPICK_FAILS ? EXIT_FAILED
                                           : EXIT_INCONCLUSIVE;
}

const command compare_command = {
    .name = "compare",
    .summary = "say whether one impl is at least R times as fast as another, here",
    .description =
        "Checks impls A and B against the op's reference, and times them in shuffled pairs.\n"
        "\"best\" is the winner of a fresh race; no cache is read or written. Exit status: 0 the\n"
        "claim holds; 1 it fails, or an impl failed or was rejected; 3 inconclusive.\n",
    .examples = "  kpick compare sgemm reference best --shape 128,128,128 --at-least 2\n"
                "  kpick compare my_op old new --plugin libmine.so --shape 512,512 --within 5%\n",
    .details =
        "The ratio is of mean times, less stalls and rare pauses; first calls are no part of it.\n"
        "The interval holds for this process as it is now. The answer is inconclusive if the\n"
        "interval lies on both sides of the claim, if there were under 6 pairs, if both impls are\n"
        "too short for the clock, or if the device cannot do the stated work that fast. In the\n"
        "JSON, null is a figure that is unknown or unbounded.\n",
    .options = options,
    .run = run_compare,
    .operands = "OP A B",
};
