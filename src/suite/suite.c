#include "suite/suite.h"

#include <math.h>
#include <stdlib.h>

#include "dispatch/op.h"
#include "support/sized.h"

kpick_status kpick_suite_create(kpick_suite **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = calloc(1, sizeof **out);
    return *out ? KPICK_OK : error_no_memory("creating a suite");
}

void kpick_suite_destroy(kpick_suite *suite)
{
    if (!suite)
        return;
    kpick_suite_clear_cases(suite, NULL);
    for (size_t i = 0; i < suite->op_count; i++)
        if (suite->ops[i].destroy)
            suite->ops[i].destroy(suite->ops[i].user);
    free(suite->ops);
    free(suite->cases);
    free(suite);
}

/* op_count if it is not there. From the end, since cases tend to follow their op. */
static size_t index_of(const kpick_suite *suite, const kpick_op *op)
{
    for (size_t i = suite->op_count; i-- > 0;)
        if (suite->ops[i].op == op)
            return i;
    return suite->op_count;
}

kpick_status kpick_suite_add_op(kpick_suite *suite, const kpick_suite_op *desc)
{
    if (!suite || !desc)
        return error_null(__func__, suite ? "desc" : "suite");
    kpick_suite_op whole;
    kpick_status status = SIZED_READ(kpick_suite_op, desc, destroy, &whole);
    if (status != KPICK_OK)
        return status;
    if (!whole.op)
        return error_null(__func__, "op");
    if (whole.op->is_collective)
        return op_refuse_collective(whole.op, "a place in a suite");
    if (index_of(suite, whole.op) < suite->op_count)
        return error_set(KPICK_ERROR_DUPLICATE, "the suite already has the op \"%s\"",
                         whole.op->name);
    kpick_suite_op *ops = realloc(suite->ops, (suite->op_count + 1) * sizeof *ops);
    if (!ops)
        return error_no_memory("adding an op to a suite");
    suite->ops = ops;
    whole.struct_size = sizeof whole;
    ops[suite->op_count++] = whole;
    return KPICK_OK;
}

const kpick_suite_op *kpick_suite_hooks(const kpick_suite *suite, const kpick_op *op)
{
    if (!suite)
        return NULL;
    size_t index = index_of(suite, op);
    return index < suite->op_count ? &suite->ops[index] : NULL;
}

static bool is_amount(double value)
{
    return value >= 0 && isfinite(value);
}

static kpick_status check_case(const kpick_suite *suite, const kpick_case *desc)
{
    kpick_status status = op_check_shape("kpick_suite_add_case", desc->op, desc->shape);
    if (status != KPICK_OK)
        return status;
    if (index_of(suite, desc->op) == suite->op_count)
        return error_set(KPICK_ERROR_NOT_FOUND, "add the op \"%s\" to the suite before its cases",
                         desc->op->name);
    if (!is_amount(desc->flops) || !is_amount(desc->bytes) || !is_amount(desc->calls))
        return error_set(KPICK_ERROR_INVALID,
                         "a case's flops, bytes and calls must be finite and not negative");
    if (suite->case_count == KPICK_MAX_CASES)
        return error_set(KPICK_ERROR_LIMIT, "the suite is at the limit of %u cases",
                         KPICK_MAX_CASES);
    return KPICK_OK;
}

static bool make_room_for_case(kpick_suite *suite)
{
    if (suite->case_count < suite->case_capacity)
        return true;
    size_t capacity = 2 * suite->case_capacity + 16;
    suite_case **cases = realloc(suite->cases, capacity * sizeof *cases);
    if (!cases)
        return false;
    suite->cases = cases;
    suite->case_capacity = capacity;
    return true;
}

kpick_status kpick_suite_add_case(kpick_suite *suite, const kpick_case *desc)
{
    if (!suite || !desc)
        return error_null(__func__, suite ? "desc" : "suite");
    kpick_case whole;
    kpick_status status = SIZED_READ(kpick_case, desc, calls, &whole);
    if (status == KPICK_OK)
        status = check_case(suite, &whole);
    if (status != KPICK_OK)
        return status;
    size_t rank = whole.op->rank;
    suite_case *added =
        make_room_for_case(suite) ? malloc(sizeof *added + rank * sizeof(int64_t)) : NULL;
    if (!added)
        return error_no_memory("adding a case");

    for (size_t i = 0; i < rank; i++)
        added->shape[i] = whole.shape[i];
    added->op_index = index_of(suite, whole.op);
    whole.struct_size = sizeof whole;
    whole.shape = rank ? added->shape : NULL;
    whole.calls = whole.calls > 0 ? whole.calls : 1;
    const kpick_suite_op *owner = &suite->ops[added->op_index];
    if (whole.flops == 0 && whole.bytes == 0 && owner->cost)
        owner->cost(whole.shape, owner->user, &whole.flops, &whole.bytes);
    whole.flops = is_amount(whole.flops) ? whole.flops : 0;
    whole.bytes = is_amount(whole.bytes) ? whole.bytes : 0;
    added->desc = whole;
    suite->cases[suite->case_count++] = added;
    return KPICK_OK;
}

void kpick_suite_clear_cases(kpick_suite *suite, const kpick_op *op)
{
    if (!suite)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < suite->case_count; i++) {
        if (op && suite->cases[i]->desc.op != op)
            suite->cases[kept++] = suite->cases[i];
        else
            free(suite->cases[i]);
    }
    suite->case_count = kept;
}

kpick_op *kpick_suite_op_at(const kpick_suite *suite, size_t index)
{
    return suite && index < suite->op_count ? suite->ops[index].op : NULL;
}

const kpick_case *kpick_suite_case_at(const kpick_suite *suite, size_t index)
{
    return suite && index < suite->case_count ? &suite->cases[index]->desc : NULL;
}

size_t kpick_suite_case_count(const kpick_suite *suite)
{
    return suite ? suite->case_count : 0;
}

void kpick_suite_cancel(kpick_suite *suite)
{
    if (suite)
        suite->cancelled = true;
}
