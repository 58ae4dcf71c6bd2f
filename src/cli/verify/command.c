/* kpick verify */
#include "cli/base/output.h"
#include "cli/commands.h"
#include "cli/verify/audit.h"

static const option_spec options[] = {
    {"--json", NULL, "print the outcome as JSON", .offset = 0},
    {0},
};

static exit_status run_verify(char **arguments)
{
    bool as_json = false;
    if (!command_read_options(&verify_command, arguments, &as_json))
        return EXIT_USAGE;
    if (!*arguments) {
        complain("name the log of every shard, as in: kpick verify shard-*.jsonl");
        return EXIT_USAGE;
    }
    check_summary summary = {0};
    exit_status status = audit_logs(arguments, &summary);
    if (status != EXIT_HOLDS) {
        complain("%s", kpick_last_error());
        if (as_json)
            print_json(
                json_pack("{sb so}", "holds", false, "cause", json_from_text(kpick_last_error())));
        json_decref(summary.notable);
        return status;
    }
    const char *objection = summary_objection(&summary, true);
    summary_finish(&summary, objection, as_json);
    return objection ? EXIT_FAILED : EXIT_HOLDS;
}

const command verify_command = {
    .name = "verify",
    .summary = "confirm from its logs that a sharded check ran every case once, and passed",
    .description =
        "Passes only if the logs hold one build, inventory and assignment, each shard ran exactly\n"
        "its own cases, none failed, and something was executed. A log may hold 1000000 cases, in\n"
        "lines of up to 65536 bytes.\n",
    .examples = "  kpick verify shard-*.jsonl\n",
    .options = options,
    .run = run_verify,
    .operands = "LOG...",
};
