/* What the bundled ops refuse, and what they say. Each test runs on each impl of its op. */
#include <math.h>

#include "ops/checks.h"

/* Fields can be appended only while the structs have no padding, at the tail least of all. */
#if SIZE_MAX == UINT64_MAX
_Static_assert(sizeof(kpick_sgemm_args) == 12 * sizeof(int64_t), "sgemm args");
_Static_assert(sizeof(kpick_linear_args) == 13 * sizeof(int64_t), "linear args");
_Static_assert(sizeof(kpick_rmsnorm_args) == 9 * sizeof(int64_t), "rmsnorm args");
_Static_assert(sizeof(kpick_saxpy_args) == 5 * sizeof(int64_t), "saxpy args");
#endif

static const float ones[] = {1, 1, 1, 1, 1, 1};
static float result[6];

static void refused(kpick_op *op, const int64_t *shape, void *args, const char *cause)
{
    static const float untouched[COUNT_OF(result)];
    memset(result, 0, sizeof result);
    assert_refused(kpick_call(op, shape, args), KPICK_ERROR_INVALID, cause);
    assert_memory_equal(result, untouched, sizeof result);
}

/* `good`, after the changes to `args` and `shape`, is refused for this cause. */
#define REFUSED(cause, ...)                                                                        \
    do {                                                                                           \
        args = good;                                                                               \
        memcpy(shape, good_shape, sizeof shape);                                                   \
        __VA_ARGS__;                                                                               \
        refused(op, shape, &args, cause);                                                          \
    } while (0)

static void sgemm_refusals(kpick_op *op)
{
    const int64_t good_shape[] = {1, 3, 2};
    const kpick_sgemm_args good = {sizeof good, 1, 3, 2, 0, 0, 0, ones, ones, result, 0, NULL};
    int64_t shape[3];
    kpick_sgemm_args args;
    refused(op, good_shape, NULL, "args is NULL");
    REFUSED("struct_size is not", args.struct_size = 0);
    REFUSED("struct_size is not", args.struct_size--);
    REFUSED("struct_size is not", args.struct_size = SIZE_MAX);
    REFUSED("is negative", args.m = shape[0] = -1);
    REFUSED("is negative", args.n = shape[1] = -1);
    REFUSED("is negative", args.k = shape[2] = INT64_MIN);
    REFUSED("differs from the shape", args.m = 0);
    REFUSED("differs from the shape", args.n = 2);
    REFUSED("differs from the shape", args.k = 1);
    REFUSED("a is NULL", args.a = NULL);
    REFUSED("b is NULL", args.b = NULL);
    REFUSED("c is NULL", args.c = NULL);
    REFUSED("lda is below k", args.lda = 1);
    bool transposed = strcmp(kpick_op_name(op), "sgemm_nt") == 0;
    REFUSED(transposed ? "ldb is below k" : "ldb is below n", args.ldb = transposed ? 1 : 2);
    REFUSED("flags has a bit", args.flags = 2);
    REFUSED("flags has a bit", args.flags = UINT64_C(1) << 63);
    kpick_constant *part;
    assert_ok(kpick_constant_create(ones, sizeof ones - 1, &part));
    REFUSED("b is not within b_constant", args.b_constant = part);
    kpick_constant_destroy(part);
    REFUSED("ldc is below n", args.ldc = -3);
    REFUSED("a is larger than the address space", args.k = shape[2] = INT64_MAX);
    REFUSED("b is larger than the address space", args.ldb = INT64_MAX);
    REFUSED("c is larger than the address space", args.ldc = INT64_MAX / 2);

    args = good;
    assert_ok(kpick_call(op, good_shape, &args));
    assert_true(result[2] == 2);
    args.flags = KPICK_SGEMM_ACCUMULATE;
    assert_ok(kpick_call(op, good_shape, &args));
    assert_true(result[2] == 4);

    /* What follows a struct that ends at c is not flags. */
    args.struct_size = offsetof(kpick_sgemm_args, flags);
    args.flags = UINT64_MAX;
    assert_ok(kpick_call(op, good_shape, &args));
    assert_true(result[2] == 2);
    args = (kpick_sgemm_args){.struct_size = sizeof args, .m = 1, .n = 3, .c = result};
    assert_ok(kpick_call(op, (int64_t[]){1, 3, 0}, &args));
    assert_true(result[2] == 0);
}

static void rmsnorm_refusals(kpick_op *op)
{
    const int64_t good_shape[] = {2, 2};
    const kpick_rmsnorm_args good = {sizeof good, 2, 2, 0, 0, ones, ones, result, 3};
    int64_t shape[2];
    kpick_rmsnorm_args args;
    refused(op, good_shape, NULL, "args is NULL");
    REFUSED("struct_size is not", args.struct_size = 0);
    REFUSED("is negative", args.rows = shape[0] = -1);
    REFUSED("is negative", args.width = shape[1] = -1);
    REFUSED("differs from the shape", args.rows = 1);
    REFUSED("differs from the shape", args.width = 1);
    REFUSED("x is NULL", args.x = NULL);
    REFUSED("weight is NULL", args.weight = NULL);
    REFUSED("y is NULL", args.y = NULL);
    REFUSED("ldx is below width", args.ldx = 1);
    REFUSED("ldy is below width", args.ldy = 1);
    REFUSED("x is larger than the address space", args.rows = shape[0] = INT64_MAX);
    REFUSED("y is larger than the address space", args.ldy = INT64_MAX);
    REFUSED("y is x, but ldy is not ldx", args.x = result, args.ldy = 3);
    REFUSED("epsilon is negative or not finite", args.epsilon = -1);
    REFUSED("epsilon is negative or not finite", args.epsilon = NAN);
    REFUSED("epsilon is negative or not finite", args.epsilon = INFINITY);

    args = good;
    assert_ok(kpick_call(op, good_shape, &args));
    assert_true(result[3] == 0.5F);
    args = (kpick_rmsnorm_args){.struct_size = sizeof args, .rows = 2};
    assert_ok(kpick_call(op, (int64_t[]){2, 0}, &args));
}

static void saxpy_refusals(kpick_op *op)
{
    const int64_t good_shape[] = {3};
    const kpick_saxpy_args good = {sizeof good, 3, ones, result, 2, 0};
    int64_t shape[1];
    kpick_saxpy_args args;
    refused(op, good_shape, NULL, "args is NULL");
    REFUSED("struct_size is not", args.struct_size = 0);
    REFUSED("n is negative", args.n = shape[0] = -1);
    REFUSED("n differs from the shape", args.n = 2);
    REFUSED("x is larger than the address space", args.n = shape[0] = INT64_MAX);
    REFUSED("x is NULL", args.x = NULL);
    REFUSED("y is NULL", args.y = NULL);
    REFUSED("reserved is not 0", args.reserved = 1);

    struct {
        kpick_saxpy_args known;
        uint64_t later_field;
    } longer = {good, 1};
    longer.known.struct_size = sizeof longer;
    refused(op, good_shape, &longer, "fields that this version lacks");
    longer.later_field = 0;
    assert_ok(kpick_call(op, good_shape, &longer));
    assert_true(result[2] == 2);
    args = (kpick_saxpy_args){.struct_size = sizeof args};
    assert_ok(kpick_call(op, &args.n, &args));
}

/* First racing, where a refusal must not cost an impl its place, and then with each forced. */
static void on_each_impl(op_maker *make, void (*check)(kpick_op *op))
{
    kpick_context *context;
    kpick_op *op;
    assert_ok(kpick_context_create(NULL, &context));
    assert_ok(make(context, &op));
    check(op);
    for (size_t i = 0; i < kpick_op_impl_count(op); i++) {
        assert_ok(kpick_force(op, kpick_op_impl_name(op, i)));
        check(op);
    }
    kpick_context_destroy(context);
}

TEST(sgemm_names_each_bad_argument)
{
    on_each_impl(kpick_sgemm_op, sgemm_refusals);
    on_each_impl(kpick_sgemm_nt_op, sgemm_refusals);
}

static void linear_refusals(kpick_op *op)
{
    const int64_t good_shape[] = {1, 3, 2, KPICK_F32, 0};
    kpick_linear_args args, good = {sizeof good, 1, 3, 2, .x = ones, .y = result};
    assert_ok(kpick_constant_create(ones, sizeof ones, &good.w));
    int64_t shape[5];
    refused(op, good_shape, NULL, "args is NULL");
    REFUSED("is negative", args.n = shape[1] = -1);
    REFUSED("dtype is not", args.dtype = shape[3] = KPICK_F64);
    REFUSED("transposed is neither", args.transposed = shape[4] = 2);
    REFUSED("differs from the shape", args.dtype = KPICK_F16);
    REFUSED("flags has a bit", args.flags = 2);
    REFUSED("w is NULL", args.w = NULL);
    REFUSED("ldw is below", args.ldw = 2);
    REFUSED("w is smaller than its shape", args.ldw = 4);
    REFUSED("y is NULL", args.y = NULL);
    kpick_constant_destroy(good.w);
}

TEST(linear_names_each_bad_argument)
{
    on_each_impl(kpick_linear_op, linear_refusals);
}

TEST(rmsnorm_names_each_bad_argument)
{
    on_each_impl(kpick_rmsnorm_op, rmsnorm_refusals);
}

TEST(saxpy_names_each_bad_argument)
{
    on_each_impl(kpick_saxpy_op, saxpy_refusals);
}

TEST(creating_an_op_needs_a_context_and_a_free_name)
{
    kpick_context *context;
    kpick_op *first, *second, *found;
    assert_ok(kpick_context_create(NULL, &context));
    assert_refused(kpick_sgemm_op(NULL, &first), KPICK_ERROR_INVALID, "NULL");
    assert_refused(kpick_sgemm_op(context, NULL), KPICK_ERROR_INVALID, "NULL");
    assert_ok(kpick_sgemm_op(context, &first));
    assert_refused(kpick_sgemm_op(context, &second), KPICK_ERROR_DUPLICATE, "sgemm");
    assert_null(second);
    assert_ok(kpick_op_find(context, "sgemm", &found));
    assert_ptr_equal(found, first);
    kpick_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sgemm_names_each_bad_argument),
        cmocka_unit_test(linear_names_each_bad_argument),
        cmocka_unit_test(rmsnorm_names_each_bad_argument),
        cmocka_unit_test(saxpy_names_each_bad_argument),
        cmocka_unit_test(creating_an_op_needs_a_context_and_a_free_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
