/* kpick compare */
#include <string.h>

#include <kpick/ops.h>

#include "cli/base/children.h"
#include "cli/base/isolated.h"
#include "cli/base/output.h"
#include "cli/base/values.h"
#include "cli/commands.h"
#include "cli/compare/job.h"
#include "support/error.h"

#define FIELD(name) .offset = offsetof(compare_job, name)

/* A positive number that may end in `unit`. */
static bool parse_with_unit(const char *text, char unit, double *number)
{
    char digits[40];
    size_t length = strlen(text);
    bool has_unit = text[length - 1] == unit;
    snprintf(digits, sizeof digits, "%.*s", (int)(length - has_unit), text);
    return length < sizeof digits && parse_decimal(digits, number) && *number > 0;
}

static kpick_status read_ratio(const option_spec *option, const char *text, void *field)
{
    (void)option;
    return parse_with_unit(text, 'x', field)
               ? KPICK_OK
               : error_set(KPICK_ERROR_INVALID, "expected a ratio over 0, such as 1.5");
}

/* A bare 0.05 could be 5% or a hundredth of that. */
static kpick_status read_percentage(const option_spec *option, const char *text, void *field)
{
    (void)option;
    double *share = field;
    if (!parse_with_unit(text, '%', share) || (!strchr(text, '%') && *share < 1))
        return error_set(KPICK_ERROR_INVALID,
                         "expected a percentage over 0 with its sign, such as 5%%");
    *share /= 100;
    return KPICK_OK;
}

static const option_spec options[] = {
    {"--shape", "M,N,...", "as many integers as the op takes", FIELD(shape), read_shape, 0, 0},
    {"--at-least", "R", "claim that B is at least R times as fast as A (default: 1)",
     FIELD(claim.at_least), read_ratio, 0, 0},
    {"--within", "X%", "or that neither takes over X% longer than the other", FIELD(claim.within),
     read_percentage, 0, 0},
    {"--arch", "ARCH", WORKSHOP_ARCH_HELP, FIELD(request.arch), read_text,
     .choices = WORKSHOP_ARCH_CHOICES},
    {"--plugin", "FILE", WORKSHOP_PLUGIN_HELP, FIELD(request.plugin), read_text, 0, 0},
    {"--budget", "TIME", "start no pair after this long (default: 600ms, more for long impls)",
     FIELD(claim.budget_ns), read_duration, 1, DAY_NS},
    {"--timeout", "TIME", "give up this long after the budget, as on a hang (default: 10min)",
     FIELD(timeout_ns), read_duration, MILLISECOND_NS, DAY_NS},
    {"--threads", "N", "add the bundled ops' impls on N threads", FIELD(request.threads),
     read_count, 1, KPICK_OPS_MAX_THREADS},
    {"--flush", NULL, "empty the caches before each run, whatever the op's policy", FIELD(flush)},
    {"--json", NULL, "print the outcome as JSON", FIELD(json)},
    {0},
};

static bool read_request(char **arguments, compare_job *job)
{
    if (!command_read_options(&compare_command, arguments, job))
        return false;
    if (!arguments[0] || !arguments[1] || !arguments[2]) {
        complain("name an op and two impls, as in: kpick compare sgemm reference best "
                 "--shape 64,64,64");
        return false;
    }
    if (arguments[3]) {
        complain("unexpected argument \"%.200s\" after OP A B", arguments[3]);
        return false;
    }
    if (job->claim.at_least > 0 && job->claim.within > 0) {
        complain("choose one of --at-least and --within");
        return false;
    }
    if (job->claim.at_least == 0 && job->claim.within == 0)
        job->claim.at_least = 1;
    job->op = arguments[0];
    job->given[0] = arguments[1];
    job->given[1] = arguments[2];
    return true;
}

/* A crash or hang fails the claim, and a reader of JSON is told so too. */
static void print_failure(compare_job *job)
{
    job->result = (kpick_comparison){.answer = KPICK_FAILS, .clock = ""};
    snprintf(job->result.summary, sizeof job->result.summary, "fails: %s", kpick_last_error());
    for (size_t side = 0; side < 2; side++)
        if (!*job->impls[side])
            snprintf(job->impls[side], sizeof job->impls[side], "%s", job->given[side]);
    compare_job_print(job);
}

static exit_status run_compare(char **arguments)
{
    compare_job job = {.request = {.arch = "cpu"},
                       .timeout_ns = 600 * SECOND_NS,
                       .claim.struct_size = sizeof job.claim,
                       .result.struct_size = sizeof job.result,
                       .trouble = EXIT_FAILED};
    if (!read_request(arguments, &job))
        return EXIT_USAGE;
    if (run_isolated(compare_job_run, &job, sizeof job, job.claim.budget_ns + job.timeout_ns) !=
        KPICK_OK) {
        complain("%s", kpick_last_error());
        if (job.trouble == EXIT_FAILED && job.json && !interruption())
            print_failure(&job);
        return job.trouble;
    }
    compare_job_print(&job);
    return job.result.answer == KPICK_HOLDS   ? EXIT_HOLDS
           : job.result.answer == KPICK_FAILS ? EXIT_FAILED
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
    .options = options,
    .run = run_compare,
    .operands = "OP A B",
};
