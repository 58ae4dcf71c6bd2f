/* kpick explain */
#include "cli/explain/explain.h"

static const option_spec options[] = {SELECTION_OPTIONS, JSON_OPTION, {0}};

/* A live program may have thousands of predictions, which the crossovers tell of better. */
static void print_as_text(const json_t *crossovers)
{
    enum { MOST_PREDICTIONS = 20 };
    size_t predicted = 0, shown = 0;
    for (size_t i = 0; i < chosen.count; i++)
        predicted += chosen.decisions[i]->source == KPICK_SOURCE_PREDICTED;
    bool are_too_many = predicted > MOST_PREDICTIONS;
    for (size_t i = 0; i < chosen.count; i++) {
        if (are_too_many && chosen.decisions[i]->source == KPICK_SOURCE_PREDICTED)
            continue;
        if (shown++ > 0)
            putchar('\n');
        print_account(chosen.decisions[i]);
    }
    if (shown > 0 && (are_too_many || json_array_size(crossovers) > 0))
        putchar('\n');
    if (are_too_many)
        say("%zu predicted shapes are not listed; name one with --shape, or use --json", predicted);
    if (json_array_size(crossovers) > 0)
        print_line(COLOUR_BOLD, "Crossovers:");
    FOR_ITEMS (each, crossovers)
        say("  %s", text_in(each, "text"));
}

/* A decision at a time, since a tree of them all can take gigabytes. */
static void print_as_json(json_t *crossovers)
{
    fputs("{\"decisions\": [\n", stdout);
    for (size_t i = 0; i < chosen.count; i++) {
        fputs(i ? "," : "", stdout);
        print_json(decision_account_json(chosen.decisions[i]));
    }
    fputs("], \"crossovers\": ", stdout);
    print_json(json_incref(crossovers));
    puts("}");
}

static exit_status run_explain(char **operands)
{
    choose_from_one_file(operands);
    json_t *crossovers = crossovers_find(chosen.decisions, chosen.count);
    if (!crossovers || chosen.count == 0)
        refuse("%s", crossovers ? "the file holds no decisions" : "there is not enough memory");
    wants_json ? print_as_json(crossovers) : print_as_text(crossovers);
    json_decref(crossovers);
    return EXIT_HOLDS;
}

const command explain_command = {
    .name = "explain",
    .summary = "say why each impl in an evidence file won, and where the crossovers are",
    .description =
        "Reads a file from kpick tune --evidence, kpick stress --evidence or\n"
        "kpick_evidence_save, or a wrong pick that a stress test saved. Lists each decision\n"
        "and how far to trust it, then the sizes at which one impl overtakes another. A shape "
        "that\n"
        "has not raced has a prediction; over 20 of those are only counted. ~ marks a predicted "
        "time.\n",
    .examples = "  kpick explain run.json --op sgemm\n"
                "  kpick explain run.json --op sgemm --shape 64,3072,768\n",
    .details =
        "A sentence on crossovers follows one integer with the others held. \"Estimated between\"\n"
        "interpolates two measured shapes; \"estimated by a model\" is for shapes that lie on no\n"
        "line; \"smoothed\" means that a near tie was passed over. In the JSON, each of "
        "crossovers\n"
        "has op, arch, device, text, shape, axis, stretches, basis, estimated and smoothed.\n"
        "<kpick/evidence.h> lists the warnings. A file may hold 1 GiB and 1,000,000 decisions.\n",
    .options = options,
    .run = run_explain,
    .operands = "FILE",
};
