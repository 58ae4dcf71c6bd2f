/* kpick check */
#include <stdlib.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/check/costs.h"
#include "cli/check/inventory.h"
#include "cli/check/junit.h"
#include "cli/check/options.h"
#include "cli/check/pool.h"
#include "cli/check/thread_bound.h"
#include "cli/commands.h"
#include "support/error.h"

static exit_status give_up(exit_status status)
{
    complain("%s", kpick_last_error());
    return status;
}

static exit_status report(const check_request *request, const check_log *log)
{
    check_summary summary = {0};
    for (size_t i = 0; i < json_array_size(log->results); i++) {
        json_t *result = json_array_get(log->results, i);
        summary_add(&summary, log_case_of(log, result), result);
    }
    const char *objection = summary_objection(&summary, log->shards == 1);
    exit_status status = objection ? EXIT_FAILED : EXIT_HOLDS;
    if (request->junit && junit_write(request->junit, log, &summary) != KPICK_OK)
        status = give_up(objection ? EXIT_FAILED : EXIT_USAGE);
    summary_finish(&summary, objection, request->json);
    return status;
}

/* Reading the options rearranges them. NULL for lack of memory. */
static char **copy_command_line(char *const *arguments)
{
    static char program[] = "kpick", name[] = "check";
    size_t count = 0;
    while (arguments[count])
        count++;
    char **words = calloc(count + 3, sizeof *words);
    if (!words) {
        error_record("out of memory while reading the options");
        return NULL;
    }
    words[0] = program;
    words[1] = name;
    memcpy(words + 2, arguments, count * sizeof *words);
    return words;
}

static exit_status check(const check_request *request, char *const *command_line, check_log *log)
{
    if (request->threads && bound_threads(request->threads, command_line) != KPICK_OK)
        return give_up(EXIT_FAILED);
    exit_status listed = inventory_take(request, log);
    if (listed != EXIT_HOLDS)
        return give_up(listed);
    log->shard = request->shard.index;
    log->shards = request->shard.count;
    kpick_status status = costs_assign_owners(request, log->cases);
    status = status ? status : log_begin(log, request->log);
    status = status ? status : pool_run(request, log);
    status = status ? status : log_end(log);
    if (status != KPICK_OK)
        return give_up(status == KPICK_ERROR_INVALID ? EXIT_USAGE : EXIT_FAILED);
    return report(request, log);
}

static exit_status run_check(char **arguments)
{
    check_request request = {.ops = json_array(),
                             .cost_logs = json_array(),
                             .exclusions = json_array(),
                             .shard = {0, 1},
                             .jobs = 1,
                             .timeout_ns = 60 * SECOND_NS};
    check_log log = {.cases = json_array(), .devices = json_object(), .build = json_object()};
    exit_status status = EXIT_USAGE;
    char **command_line = copy_command_line(arguments);
    if (!command_line || !take_further_cost_logs(arguments, request.cost_logs))
        status = give_up(EXIT_FAILED);
    else if (command_read_options(&check_command, arguments, &request))
        status = check(&request, command_line, &log);
    free(command_line);
    log_free(&log);
    json_decref(request.exclusions);
    json_decref(request.cost_logs);
    json_decref(request.ops);
    return status;
}

const command check_command = {
    .name = "check",
    .summary = "run every impl of every case against the CPU reference",
    .description =
        "Checks the bundled ops or a plugin's, whole or as one of N shards balanced by cost.\n"
        "Impls run in worker processes: a crash or hang costs one case, and names the impl.\n"
        "Only kpick verify, given every shard's log, can pass a sharded run.\n",
    .examples = "  kpick check --op rmsnorm\n"
                "  kpick check --arch vulkan --shard 3/8 --log shard-3.jsonl\n"
                "  kpick check --jobs 8 --serial cuda --exclude 'cuda:saxpy=a driver bug'\n",
    .options = check_options,
    .run = run_check,
};
