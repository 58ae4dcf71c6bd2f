/* kpick replay */
#include <string.h>

#include "cli/base/output.h"
#include "cli/commands.h"
#include "cli/evidence/operand.h"
#include "cli/replay/derive.h"
#include "evidence/decision_json.h"

static const option_spec options[] = {
    {"--json", NULL, "print each decision's result as JSON", .offset = 0},
    {0},
};

static void print_totals(const evidence_file *file, const size_t *counts)
{
    size_t same = counts[REPLAY_SAME], different = counts[REPLAY_DIFFERENT], predicted = 0;
    for (size_t i = 0; i < file->decision_count; i++)
        predicted += file->decisions[i].source == KPICK_SOURCE_PREDICTED;
    if (predicted > 0)
        print_line(COLOUR_NONE, "%zu predicted: a prediction has nothing to replay", predicted);
    if (different > 0 && strcmp(file->version, kpick_version()) != 0)
        print_line(COLOUR_NONE, "kpick %s wrote this file, and %s may race by other rules",
                   file->version, kpick_version());
    print_line(different ? COLOUR_BAD
               : same    ? COLOUR_GOOD
                         : COLOUR_NONE,
               "%s: %zu the same, %zu different, %zu with no race to replay",
               different ? "fails"
               : same    ? "holds"
                         : "inconclusive",
               same, different, counts[REPLAY_NO_RACE]);
}

static exit_status replay_all(const evidence_file *file, bool as_json)
{
    static const char *const words[] = {
        [REPLAY_SAME] = "same", [REPLAY_DIFFERENT] = "different", [REPLAY_NO_RACE] = "no race"};
    size_t counts[REPLAY_NO_MEMORY] = {0};
    json_t *list = json_array();
    for (size_t i = 0; i < file->decision_count; i++) {
        const evidence_decision *decision = &file->decisions[i];
        derivation found = derive_decision(decision);
        if (found.result == REPLAY_NO_MEMORY) {
            complain("%s: %s", decision_title(decision).text, found.why);
            json_decref(list);
            return EXIT_USAGE;
        }
        counts[found.result]++;
        if (as_json)
            json_list_add(&list,
                          object_with(decision_heading_json(decision),
                                      json_pack("{ss so}", "result", words[found.result], "why",
                                                json_from_text(*found.why ? found.why : NULL))));
        else if (found.result == REPLAY_DIFFERENT)
            print_line(COLOUR_BAD, "%s: %s", decision_title(decision).text, found.why);
    }
    exit_status status = counts[REPLAY_DIFFERENT] ? EXIT_FAILED
                         : counts[REPLAY_SAME]    ? EXIT_HOLDS
                                                  : EXIT_INCONCLUSIVE;
    if (as_json)
        print_json(json_pack("{sb sI sI sI sO}", "holds", status == EXIT_HOLDS, "same",
                             (json_int_t)counts[REPLAY_SAME], "different",
                             (json_int_t)counts[REPLAY_DIFFERENT], "no_race",
                             (json_int_t)counts[REPLAY_NO_RACE], "decisions", list));
    else
        print_totals(file, counts);
    json_decref(list);
    return status;
}

static exit_status run_replay(char **arguments)
{
    bool as_json = false;
    evidence_file file;
    if (!command_read_options(&replay_command, arguments, &as_json) ||
        !evidence_open_operand(arguments, &file))
        return EXIT_USAGE;
    exit_status status = replay_all(&file, as_json);
    evidence_close(&file);
    return status;
}

const command replay_command = {
    .name = "replay",
    .summary = "derive each decision in an evidence file again, from its samples",
    .description =
        "Feeds each race's samples to the code that judged them, and exits 1 if any outcome\n"
        "differs or a sample was changed. Decisions with no race, such as predicted, cached or\n"
        "forced ones, are counted apart; with only those, the exit status is 3.\n",
    .examples = "  kpick replay run.json\n",
    .options = options,
    .run = run_replay,
    .operands = "FILE",
};
