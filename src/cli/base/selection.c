#include "cli/base/selection.h"

struct selection chosen;

typedef enum { BY_OP, BY_SHAPE, BY_LABEL } trait;

static void narrow(trait which, const char *option, const char *wanted)
{
    if (!wanted)
        return;
    json_t *others = json_object();
    size_t kept = 0;
    for (size_t i = 0; i < chosen.count; i++) {
        const evidence_decision *each = chosen.decisions[i];
        shape_string shape = shape_text(each->shape, each->rank);
        const char *its = which == BY_OP ? each->op : which == BY_SHAPE ? shape.text : each->label;
        if (same(its, wanted)) {
            chosen.origins[kept] = chosen.origins[i];
            chosen.decisions[kept++] = each;
        } else if (its && json_object_size(others) < 100) {
            json_object_set_new(others, its, json_true());
        }
    }
    word_list choices = list_keys(others);
    if (kept == 0)
        refuse("%s \"%.200s\": no decision has it%s%s", option, wanted,
               *choices.text ? "; choose from " : "", choices.text);
    chosen.count = kept;
}

void choose_from_files(char *const *paths)
{
    chosen.paths = paths;
    while (paths[chosen.file_count])
        chosen.file_count++;
    chosen.files = allocate(chosen.file_count, sizeof *chosen.files);
    size_t total = 0;
    for (size_t i = 0; i < chosen.file_count; total += chosen.files[i++].decision_count)
        if (evidence_open(paths[i], &chosen.files[i]) != KPICK_OK)
            refuse("%s", kpick_last_error());
    chosen.decisions = allocate(total, sizeof *chosen.decisions);
    chosen.origins = allocate(total, sizeof *chosen.origins);
    for (size_t file = 0; file < chosen.file_count; file++) {
        for (size_t i = 0; i < chosen.files[file].decision_count; i++) {
            chosen.origins[chosen.count] = file;
            chosen.decisions[chosen.count++] = &chosen.files[file].decisions[i];
        }
    }
    shape_string shape = shape_text(chosen.shape.shape, chosen.shape.rank);
    narrow(BY_OP, "--op", chosen.op);
    narrow(BY_SHAPE, "--shape", chosen.shape.rank ? shape.text : NULL);
    narrow(BY_LABEL, "--label", chosen.label);
}

void choose_from_one_file(char *const *operands)
{
    if (!operands[0])
        refuse("name an evidence file; make one with kpick tune --evidence FILE");
    if (operands[1])
        refuse("unexpected argument \"%s\"; name just one evidence file", operands[1]);
    choose_from_files(operands);
}
