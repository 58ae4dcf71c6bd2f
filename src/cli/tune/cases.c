#include "cli/tune/cases.h"

#include <string.h>

#include "cli/base/output.h"
#include "cli/base/values.h"
#include "cli/tune/outcome.h"
#include "cli/tune/ranges.h"
#include "support/error.h"

typedef struct {
    const tune_request *request;
    const kpick_suite *offered;
    json_t *cases;
    bool has_skipped;
} choice;

static bool names_ops(const choice *from)
{
    return json_object_size(from->request->ops) > 0;
}

static bool is_wanted(const choice *from, const kpick_op *op)
{
    return !names_ops(from) || json_object_get(from->request->ops, kpick_op_name(op));
}

static kpick_status refuse_op(const choice *from, const char *where, const char *name)
{
    word_list known = op_names(from->offered);
    return error_set(KPICK_ERROR_NOT_FOUND, "%s: there is no op \"%.200s\"; choose from %s", where,
                     name, known.text);
}

static kpick_status add_case(choice *from, const kpick_op *op, const int64_t *shape, double calls)
{
    const char *name = kpick_op_name(op);
    case_key key = case_key_for(name, shape, kpick_op_rank(op));
    json_t *earlier = json_object_get(json_object_get(from->cases, key.text), "calls");
    int failed = earlier ? json_real_set(earlier, json_real_value(earlier) + calls)
                         : json_object_set_new(from->cases, key.text,
                                               entry_create(name, shape, kpick_op_rank(op), calls));
    return failed ? error_no_memory("listing the cases") : KPICK_OK;
}

/* A range starts as its corners. */
static kpick_status add_row(choice *from, const kpick_op *op, const json_t *row)
{
    int64_t shape[KPICK_MAX_RANK];
    size_t rank = shape_of(row, shape), axes[KPICK_MAX_RANK], count = 0;
    json_t *up_to = json_object_get(row, "up_to");
    for (size_t i = 0; up_to && i < rank; i++)
        if (shape[i] != json_integer_value(json_array_get(up_to, i)))
            axes[count++] = i;
    if (count > MAX_RANGED_INTEGERS)
        return error_set(KPICK_ERROR_LIMIT, "%s: past the limit of %d ranges in a shape",
                         text_in(row, "where"), MAX_RANGED_INTEGERS);
    kpick_status status = KPICK_OK;
    for (size_t corner = 0; corner < 1U << count && status == KPICK_OK; corner++) {
        shape_of(row, shape);
        for (size_t i = 0; i < count; i++)
            if (corner >> i & 1)
                shape[axes[i]] = json_integer_value(json_array_get(up_to, axes[i]));
        status = add_case(from, op, shape, number_in(row, "calls"));
        json_t *entry =
            json_object_get(from->cases, case_key_for(kpick_op_name(op), shape, rank).text);
        /* Where one range ends and another starts, the second needs the case. */
        if (up_to && (corner == 0 || !json_object_get(entry, "up_to")))
            json_object_set(entry, "up_to", up_to);
    }
    return status;
}

static kpick_status add_named_row(choice *from, const json_t *row)
{
    const char *name = text_in(row, "op"), *where = text_in(row, "where");
    const kpick_op *op = op_named(from->offered, name);
    if (!op && json_object_get(row, "may_be_title"))
        return KPICK_OK;
    if (!op && !names_ops(from))
        return refuse_op(from, where, name);
    if (!op && !from->has_skipped)
        complain("%s: skipping \"%s\", and any other op that is not here", where, name);
    from->has_skipped |= !op;
    if (!op || !is_wanted(from, op))
        return KPICK_OK;

    int64_t shape[KPICK_MAX_RANK];
    size_t rank = shape_of(row, shape);
    if (rank != kpick_op_rank(op))
        return error_set(KPICK_ERROR_INVALID, "%s: %zu integers, where %s takes %zu", where, rank,
                         name, kpick_op_rank(op));
    return add_row(from, op, row);
}

/* Of the bundled ops, three bare integers mean sgemm, and five mean attention. */
static bool must_be_named(const choice *from, const kpick_op *op)
{
    const char *name = kpick_op_name(op);
    return !names_ops(from) && op_named(from->offered, "sgemm") &&
           (!strcmp(name, "sgemm_nt") ||
            (!strcmp(name, "linear") && op_named(from->offered, "attention")));
}

static kpick_status add_bare_row(choice *from, const json_t *row)
{
    const char *where = text_in(row, "where");
    if (json_object_get(row, "may_hold_index") && json_object_size(from->request->ops) != 1)
        return error_set(KPICK_ERROR_INVALID,
                         "%s: the first column counts up like an index; remove it, or name the op "
                         "with --op if it is part of the shape",
                         where);
    int64_t shape[KPICK_MAX_RANK];
    size_t rank = shape_of(row, shape), matches = 0;
    word_list matching = {0}, ranks = {0};
    const kpick_op *op;
    for (size_t i = 0; (op = kpick_suite_op_at(from->offered, i)); i++) {
        if (!is_wanted(from, op) || must_be_named(from, op))
            continue;
        char text[KPICK_MAX_NAME + 32];
        snprintf(text, sizeof text, "%s takes %zu", kpick_op_name(op), kpick_op_rank(op));
        word_list_add(&ranks, text);
        if (kpick_op_rank(op) != rank)
            continue;
        matches++;
        word_list_add(&matching, kpick_op_name(op));
        kpick_status status = add_row(from, op, row);
        if (status != KPICK_OK)
            return status;
    }
    if (matches == 0)
        return error_set(KPICK_ERROR_INVALID, "%s: %zu integers, where %s", where, rank,
                         ranks.text);
    if (matches > 1 && !names_ops(from))
        return error_set(KPICK_ERROR_INVALID,
                         "%s: several ops take this many integers; choose with --op from %s", where,
                         matching.text);
    return KPICK_OK;
}

static kpick_status add_given_shapes(choice *from)
{
    const char *key;
    json_t *row;
    json_object_foreach(from->request->shapes, key, row)
    {
        kpick_status status =
            text_in(row, "op") ? add_named_row(from, row) : add_bare_row(from, row);
        if (status != KPICK_OK)
            return status;
    }
    if (json_object_size(from->cases) > 0)
        return KPICK_OK;
    row = json_object_iter_value(json_object_iter(from->request->shapes));
    return error_set(KPICK_ERROR_INVALID, "%s: no shape from here on is for %s",
                     text_in(row, "where"), names_ops(from) ? "an op that --op names" : "any op");
}

static kpick_status add_usual_cases(choice *from)
{
    kpick_status status = KPICK_OK;
    const kpick_case *usual;
    for (size_t i = 0; !status && (usual = kpick_suite_case_at(from->offered, i)); i++)
        if (is_wanted(from, usual->op))
            status = add_case(from, usual->op, usual->shape, usual->calls);
    if (status == KPICK_OK && json_object_size(from->cases) == 0)
        return error_set(KPICK_ERROR_INVALID, "there are no usual cases; give --shape or --shapes");
    return status;
}

kpick_status cases_choose(const tune_request *request, const kpick_suite *offered, json_t *cases)
{
    choice from = {request, offered, cases, false};
    if (!kpick_suite_op_at(offered, 0))
        return error_set(KPICK_ERROR_INVALID, "the plugin added no op to the suite");
    const char *name;
    json_t *unused;
    json_object_foreach(request->ops, name, unused)
    {
        if (!op_named(offered, name))
            return refuse_op(&from, "--op", name);
    }
    return json_object_size(request->shapes) ? add_given_shapes(&from) : add_usual_cases(&from);
}
