/* kpick replay */
#include "cli/base/selection.h"

static const option_spec options[] = {JSON_OPTION, {0}};

static exit_status run_replay(char **operands)
{
    static const char *const words[] = {
        [REPLAY_SAME] = "same", [REPLAY_DIFFERENT] = "different", [REPLAY_NO_RACE] = "no race"};
    choose_from_one_file(operands);
    json_int_t counts[REPLAY_NO_MEMORY] = {0}, predicted = 0;
    json_t *list = wants_json ? json_array() : NULL;
    for (size_t i = 0; i < chosen.count; i++) {
        const evidence_decision *decision = chosen.decisions[i];
        derivation found = derive_decision(decision);
        if (found.result == REPLAY_NO_MEMORY)
            refuse("%s: %s", TITLE_OF(decision), found.why);
        counts[found.result]++;
        predicted += decision->source == KPICK_SOURCE_PREDICTED;
        if (wants_json)
            json_array_append_new(list,
                                  object_with(decision_heading_json(decision),
                                              json_pack("{ss so}", "result", words[found.result],
                                                        "why", json_from_text(found.why))));
        else if (found.result == REPLAY_DIFFERENT)
            print_line(COLOUR_BAD, "%s: %s", TITLE_OF(decision), found.why);
    }
    json_int_t alike = counts[REPLAY_SAME], different = counts[REPLAY_DIFFERENT];
    exit_status status = different ? EXIT_FAILED : alike ? EXIT_HOLDS : EXIT_INCONCLUSIVE;
    if (wants_json) {
        print_json(json_pack("{sb sI sI sI so}", "holds", status == EXIT_HOLDS, "same", alike,
                             "different", different, "no_race", counts[REPLAY_NO_RACE], "decisions",
                             list));
        return status;
    }
    if (predicted > 0)
        say("%lld predicted: a prediction has nothing to replay", predicted);
    if (different > 0 && !same(chosen.files->version, kpick_version()))
        say("kpick %s wrote this file, and %s may race by other rules", chosen.files->version,
            kpick_version());
    print_line(different ? COLOUR_BAD
               : alike   ? COLOUR_GOOD
                         : COLOUR_NONE,
               "%s: %lld the same, %lld different, %lld with no race to replay",
               different ? "fails"
               : alike   ? "holds"
                         : "inconclusive",
               alike, different, counts[REPLAY_NO_RACE]);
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
