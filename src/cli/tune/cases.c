/* Which cases to tune: the request's ops and shapes, matched with those that a suite offers. */
#include "cli/tune/tune.h"

typedef struct {
    const json_t *named; /* by --op */
    const kpick_suite *offered;
    json_t *cases;
    bool has_skipped;
} choice;

static bool is_wanted(const choice *from, const kpick_op *op)
{
    FOR_ITEMS (name, from->named)
        if (same(json_string_value(name), kpick_op_name(op)))
            return true;
    return !from->named;
}

static json_t *add_case(const choice *from, const kpick_op *op, const int64_t *shape, double calls)
{
    case_key key = case_key_for(kpick_op_name(op), shape, kpick_op_rank(op));
    if (!json_object_get(from->cases, key.text))
        json_object_set_new(from->cases, key.text,
                            entry_create(kpick_op_name(op), shape, kpick_op_rank(op), 0));
    json_t *entry = json_object_get(from->cases, key.text);
    json_real_set(json_object_get(entry, "calls"), number_in(entry, "calls") + calls);
    return entry;
}

/* A range starts as its corners. */
static void add_row(const choice *from, const kpick_op *op, const json_t *row)
{
    int64_t shape[KPICK_MAX_RANK], last[KPICK_MAX_RANK];
    size_t axes[KPICK_MAX_RANK], count = 0, ranged = shape_in(row, "up_to", last);
    shape_in(row, "shape", shape);
    for (size_t i = 0; i < ranged; i++)
        if (shape[i] != last[i])
            axes[count++] = i;
    if (count > MAX_RANGED_INTEGERS)
        refuse("past the limit of %d ranges in a shape", MAX_RANGED_INTEGERS);
    for (size_t corner = 0; corner < 1U << count; corner++) {
        shape_in(row, "shape", shape);
        for (size_t i = 0; i < count; i++)
            shape[axes[i]] = corner >> i & 1 ? last[axes[i]] : shape[axes[i]];
        json_t *entry = add_case(from, op, shape, ranged ? 0 : number_in(row, "calls"));
        /* Where one range ends and another starts, the second needs the case. */
        if (ranged && (corner == 0 || !json_object_get(entry, "up_to"))) {
            json_object_set(entry, "up_to", json_object_get(row, "up_to"));
            json_object_set(entry, "range_calls", json_object_get(row, "calls"));
        }
    }
}

static void add_named_row(choice *from, const json_t *row, size_t rank)
{
    const char *name = text_in(row, "op");
    const kpick_op *op = op_named(from->offered, name);
    if (!op && json_object_get(row, "may_be_title"))
        return;
    if (!op && !from->named)
        refuse_op(from->offered, name);
    if (!op && !from->has_skipped)
        complain("%sskipping \"%s\", and any other op that is not here", trouble_place, name);
    from->has_skipped |= !op;
    if (!op || !is_wanted(from, op))
        return;
    if (rank != kpick_op_rank(op))
        refuse("%zu integers, where %s takes %zu", rank, name, kpick_op_rank(op));
    add_row(from, op, row);
}

/* Of the bundled ops, three bare integers mean sgemm, and five mean attention. */
static bool must_be_named(const choice *from, const char *name)
{
    return !from->named && op_named(from->offered, "sgemm") &&
           (same(name, "sgemm_nt") ||
            (same(name, "linear") && op_named(from->offered, "attention")));
}

static void add_bare_row(const choice *from, const json_t *row, size_t rank)
{
    if (json_object_get(row, "may_hold_index") && json_array_size(from->named) != 1)
        refuse("the first column counts up like an index; remove it, or name the op with --op if "
               "it is part of the shape");
    size_t matches = 0;
    word_list matching = {0}, ranks = {0};
    const kpick_op *op;
    for (size_t i = 0; (op = kpick_suite_op_at(from->offered, i)); i++) {
        if (!is_wanted(from, op) || must_be_named(from, kpick_op_name(op)))
            continue;
        word_list_add(&ranks, TEXT("%s takes %zu", kpick_op_name(op), kpick_op_rank(op)));
        if (kpick_op_rank(op) != rank)
            continue;
        matches++;
        word_list_add(&matching, kpick_op_name(op));
        add_row(from, op, row);
    }
    if (matches == 0)
        refuse("%zu integers, where %s", rank, ranks.text);
    if (matches > 1 && !from->named)
        refuse("several ops take this many integers; choose with --op from %s", matching.text);
}

void cases_choose(const tune_request *request, const kpick_suite *offered, json_t *cases)
{
    choice from = {request->ops, offered, cases, false};
    if (!kpick_suite_op_at(offered, 0))
        refuse("the plugin added no op to the suite");
    COPY(trouble_place, "--op: ");
    FOR_ITEMS (name, request->ops)
        if (!op_named(offered, json_string_value(name)))
            refuse_op(offered, json_string_value(name));
    FOR_VALUES (row, request->shapes) {
        size_t rank = json_array_size(json_object_get(row, "shape"));
        COPY(trouble_place, text_in(row, "where"));
        if (text_in(row, "op"))
            add_named_row(&from, row, rank);
        else
            add_bare_row(&from, row, rank);
    }
    *trouble_place = '\0';
    const kpick_case *usual;
    for (size_t i = 0; !request->shapes && (usual = kpick_suite_case_at(offered, i)); i++)
        if (is_wanted(&from, usual->op))
            add_case(&from, usual->op, usual->shape, usual->calls);
    if (json_object_size(cases) == 0 && request->shapes)
        refuse("%sno shape from here on is for %s",
               text_in(json_object_iter_value(json_object_iter(request->shapes)), "where"),
               from.named ? "an op that --op names" : "any op");
    if (json_object_size(cases) == 0)
        refuse("there are no usual cases; give --shape or --shapes");
}
