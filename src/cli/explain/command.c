/* kpick explain */
#include <stdlib.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/shape_line.h"
#include "cli/base/values.h"
#include "cli/commands.h"
#include "cli/crossovers/crossovers.h"
#include "cli/evidence/operand.h"
#include "cli/explain/account.h"
#include "support/text.h"

typedef struct {
    const char *op;   /* NULL: any */
    shape_line shape; /* of rank 0: any */
    bool json;
} explain_request;

#define FIELD(name) .offset = offsetof(explain_request, name)

static const option_spec options[] = {
    {"--op", "NAME", "only this op's decisions", FIELD(op), read_text, 0, 0},
    {"--shape", "M,N,...", "only those for this shape", FIELD(shape), read_shape, 0, 0},
    {"--json", NULL, "print them as JSON", FIELD(json)},
    {0},
};

static bool has_op(const explain_request *request, const evidence_decision *decision)
{
    return !request->op || strcmp(request->op, decision->op) == 0;
}

static bool is_wanted(const explain_request *request, const evidence_decision *decision)
{
    const shape_line *line = &request->shape;
    return has_op(request, decision) &&
           (line->rank == 0 ||
            (line->rank == decision->rank &&
             memcmp(line->shape, decision->shape, line->rank * sizeof *line->shape) == 0));
}

static void complain_of_choice(const explain_request *request, const evidence_file *file)
{
    enum { MOST_LISTED = 12 };
    bool op_is_there = false;
    for (size_t i = 0; i < file->decision_count; i++)
        op_is_there |= has_op(request, &file->decisions[i]);
    json_t *seen = json_object();
    word_list choices = {0};
    for (size_t i = 0; i < file->decision_count && json_object_size(seen) <= MOST_LISTED; i++) {
        const evidence_decision *each = &file->decisions[i];
        shape_string shape = shape_text(each->shape, each->rank);
        const char *choice = op_is_there ? shape.text : each->op;
        if ((op_is_there && !has_op(request, each)) || json_object_get(seen, choice))
            continue;
        word_list_add(&choices, json_object_size(seen) < MOST_LISTED ? choice : "...");
        json_object_set_new(seen, choice, json_true());
    }
    json_decref(seen);
    if (file->decision_count == 0)
        complain("the file holds no decisions");
    else if (op_is_there)
        complain("--shape %s is not in the file; choose from %s",
                 shape_text(request->shape.shape, request->shape.rank).text, choices.text);
    else
        complain("--op \"%s\" is not in the file; choose from %s", request->op, choices.text);
}

/* A live program may have thousands of predictions, which the crossovers tell of better. */
static void print_as_text(const evidence_decision **wanted, size_t count, const json_t *crossovers)
{
    enum { MOST_PREDICTIONS = 20 };
    size_t predicted = 0, shown = 0;
    for (size_t i = 0; i < count; i++)
        predicted += wanted[i]->source == KPICK_SOURCE_PREDICTED;
    bool are_too_many = predicted > MOST_PREDICTIONS;
    for (size_t i = 0; i < count; i++) {
        if (are_too_many && wanted[i]->source == KPICK_SOURCE_PREDICTED)
            continue;
        if (shown++ > 0)
            print_line(COLOUR_NONE, "%s", "");
        account_print(wanted[i]);
    }
    if (shown > 0 && (are_too_many || json_array_size(crossovers) > 0))
        print_line(COLOUR_NONE, "%s", "");
    if (are_too_many)
        print_line(COLOUR_NONE,
                   "%zu predicted shapes are not listed; name one with --shape, or use --json",
                   predicted);
    if (json_array_size(crossovers) > 0)
        print_line(COLOUR_BOLD, "Crossovers:");
    for (size_t i = 0; i < json_array_size(crossovers); i++)
        print_line(COLOUR_NONE, "  %s",
                   json_string_value(json_object_get(json_array_get(crossovers, i), "text")));
}

/* A decision at a time, since a tree of them all can take gigabytes. */
static void print_as_json(const evidence_decision **wanted, size_t count, json_t *crossovers)
{
    fputs("{\"decisions\": [\n", stdout);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", stdout);
        print_json(account_json(wanted[i]));
    }
    fputs("], \"crossovers\": ", stdout);
    print_json(json_incref(crossovers));
    puts("}");
}

static exit_status explain(const explain_request *request, const evidence_file *file)
{
    const evidence_decision **wanted =
        calloc(file->decision_count + 1, sizeof(evidence_decision *));
    size_t count = 0;
    for (size_t i = 0; wanted && i < file->decision_count; i++)
        if (is_wanted(request, &file->decisions[i]))
            wanted[count++] = &file->decisions[i];
    json_t *crossovers = wanted ? crossovers_find(wanted, count) : NULL;
    exit_status status = crossovers && count > 0 ? EXIT_HOLDS : EXIT_USAGE;
    if (!crossovers)
        complain("there is not enough memory");
    else if (count == 0)
        complain_of_choice(request, file);
    else if (request->json)
        print_as_json(wanted, count, crossovers);
    else
        print_as_text(wanted, count, crossovers);
    json_decref(crossovers);
    free(wanted);
    return status;
}

static exit_status run_explain(char **arguments)
{
    explain_request request = {0};
    evidence_file file;
    if (!command_read_options(&explain_command, arguments, &request) ||
        !evidence_open_operand(arguments, &file))
        return EXIT_USAGE;
    exit_status status = explain(&request, &file);
    evidence_close(&file);
    return status;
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
    .options = options,
    .run = run_explain,
    .operands = "FILE",
};
