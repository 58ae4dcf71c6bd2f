#include "cli/report/selection.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/values.h"
#include "support/error.h"
#include "support/text.h"

enum { MAX_CHOICES_LISTED = 8 };

typedef struct {
    char text[512];
} trait;

/* What an option selects a decision by, as the user would spell it. */
typedef trait trait_reader(const evidence_decision *decision);

static trait trait_from(const char *text)
{
    trait out;
    snprintf(out.text, sizeof out.text, "%s", text ? text : "");
    return out;
}

static trait op_trait(const evidence_decision *decision)
{
    return trait_from(decision->op);
}

static trait shape_trait(const evidence_decision *decision)
{
    return trait_from(shape_text(decision->shape, decision->rank).text);
}

static trait label_trait(const evidence_decision *decision)
{
    return trait_from(decision->label);
}

static word_list choices_among(const selection *self, trait_reader *trait_of)
{
    word_list choices = {0};
    json_t *seen = json_object();
    for (size_t i = 0; i < self->count && json_object_size(seen) <= MAX_CHOICES_LISTED; i++) {
        trait each = trait_of(self->chosen[i].decision);
        if (!each.text[0] || json_object_get(seen, each.text))
            continue;
        json_object_set_new_nocheck(seen, each.text, json_true());
        word_list_add(&choices, json_object_size(seen) > MAX_CHOICES_LISTED ? "..." : each.text);
    }
    json_decref(seen);
    return choices;
}

static kpick_status narrow(selection *self, const char *option, const char *wanted,
                           trait_reader *trait_of)
{
    if (!wanted)
        return KPICK_OK;
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(trait_of(self->chosen[i].decision).text, wanted) == 0)
            self->chosen[kept++] = self->chosen[i];
    if (kept == 0) {
        word_list choices = choices_among(self, trait_of);
        return error_set(KPICK_ERROR_INVALID, "%s \"%.200s\": no decision has it%s%s", option,
                         wanted, choices.text[0] ? "; choose from " : "", choices.text);
    }
    self->count = kept;
    return KPICK_OK;
}

static kpick_status add_file(selection *self, const char *path)
{
    evidence_file *files = reallocarray(self->files, self->file_count + 1, sizeof *files);
    if (!files)
        return error_no_memory("reading evidence");
    self->files = files;
    evidence_file *file = &files[self->file_count];
    kpick_status status = evidence_open(path, file);
    if (status != KPICK_OK)
        return status;
    size_t index = self->file_count++;
    chosen_decision *chosen =
        reallocarray(self->chosen, self->count + file->decision_count + 1, sizeof *chosen);
    if (!chosen)
        return error_no_memory("reading evidence");
    self->chosen = chosen;
    for (size_t i = 0; i < file->decision_count; i++)
        chosen[self->count++] = (chosen_decision){&file->decisions[i], index};
    return KPICK_OK;
}

kpick_status selection_open(char *const *paths, const report_filter *filter, selection *out)
{
    *out = (selection){.paths = paths};
    kpick_status status = KPICK_OK;
    for (; *paths && status == KPICK_OK; paths++)
        status = add_file(out, *paths);
    shape_string shape = shape_text(filter->shape.shape, filter->shape.rank);
    status = status ? status : narrow(out, "--op", filter->op, op_trait);
    status = status ? status
                    : narrow(out, "--shape", filter->shape.rank ? shape.text : NULL, shape_trait);
    return status ? status : narrow(out, "--label", filter->label, label_trait);
}

void selection_close(selection *self)
{
    for (size_t i = 0; i < self->file_count; i++)
        evidence_close(&self->files[i]);
    free(self->files);
    free(self->chosen);
}
