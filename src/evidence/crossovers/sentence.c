#include "evidence/crossovers/sentence.h"

#include <inttypes.h>
#include <stdlib.h>

#include "evidence/reading/shape_names.h"
#include "support/json.h"

static void put_subject(FILE *text, const survey *from, const line *told,
                        const integer_names *names)
{
    const char *joint = " with";
    for (size_t i = 0; i < from->rank; i++) {
        if (i == told->axis)
            continue;
        fprintf(text, "%s %s = %" PRId64, joint, names->of[i], told->shape[i]);
        joint = ",";
    }
}

static void put_stretches(FILE *text, const survey *from, const line *told, const char *name)
{
    const stretch *first = told->stretches, *last = first + told->stretch_count - 1;
    bool is_measured = told->measured > 0 && told->predicted == 0;
    fprintf(text, ": %s %s", from->impls[first->impl],
            is_measured ? "wins" : "is predicted to be fastest");
    for (const stretch *each = first; each < last; each++)
        fprintf(text, " up to %s = %" PRId64 ", %s%s", name, each->up_to,
                each + 1 == last ? "then " : "", from->impls[each[1].impl]);
    if (first == last)
        fprintf(text, " at every %s", name);
}

static void put_grounds(FILE *text, const survey *from, const line *told, const char *name)
{
    fputs(" (", text);
    if (told->measured + told->predicted == 0)
        fprintf(text, "estimated by a model of %zu scattered", from->count);
    else if (told->is_estimated)
        fputs("estimated between ", text);
    if (told->measured > 0)
        fprintf(text, "%zu measured%s", told->measured, told->predicted > 0 ? " and " : "");
    if (told->predicted > 0)
        fprintf(text, "%zu predicted", told->predicted);
    fprintf(text, " shapes, %s from %" PRId64 " to %" PRId64 "%s)", name, told->shape[told->axis],
            told->stretches[told->stretch_count - 1].up_to, told->is_smoothed ? "; smoothed" : "");
}

static json_t *text_json(const survey *from, const line *told, bool names_device)
{
    integer_names names = shape_names_split(from->shape_names, from->rank);
    char *bytes = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&bytes, &size);
    if (!text)
        return NULL;
    fputs(from->example->op, text);
    if (names_device)
        fprintf(text, " on %s (%s)", from->example->device, from->example->arch);
    put_subject(text, from, told, &names);
    put_stretches(text, from, told, names.of[told->axis]);
    put_grounds(text, from, told, names.of[told->axis]);
    bool is_whole = !ferror(text);
    is_whole &= fclose(text) == 0;
    json_t *out = is_whole ? json_string(bytes) : NULL;
    free(bytes);
    return out;
}

json_t *sentence_json(const survey *from, const line *told, bool names_device)
{
    json_t *stretches = json_array();
    for (const stretch *each = told->stretches; each < told->stretches + told->stretch_count;
         each++)
        stretches = list_with(stretches, json_pack("{ss sI}", "impl", from->impls[each->impl],
                                                   "up_to", (json_int_t)each->up_to));
    const char *basis = told->predicted > 0  ? "predicted"
                        : told->measured > 0 ? "measured"
                                             : "model";
    return json_pack(
        "{ss ss ss so so sI so ss sb sb}", "op", from->example->op, "arch", from->example->arch,
        "device", from->example->device, "text", text_json(from, told, names_device), "shape",
        shape_json(told->shape, from->rank), "axis", (json_int_t)told->axis, "stretches", stretches,
        "basis", basis, "estimated", told->is_estimated || told->measured + told->predicted == 0,
        "smoothed", told->is_smoothed);
}
