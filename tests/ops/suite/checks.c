#include "ops/suite/checks.h"

#include "support/allocations.h"

static kpick_op *find_op(const bundled_suite *bundled, const char *name)
{
    kpick_op *op;
    assert_ok(kpick_op_find_on(bundled->context, bundled->device, name, &op));
    kpick_policy policy = {.struct_size = sizeof policy, .active_trials = 1};
    assert_ok(kpick_op_set_policy(op, &policy));
    return op;
}

bundled_suite bundled_suite_open(void **state)
{
    bool on_cpu = *state && kpick_device_describe(*state)->arch == KPICK_ARCH_CPU;
    bundled_suite bundled = {.device = on_cpu ? *state : device_or_skip(state)};
    kpick_context_options options = {
        .struct_size = sizeof options, .cache_path = "", .log_level = KPICK_LOG_OFF};
    assert_ok(kpick_context_create(&options, &bundled.context));
    assert_ok(kpick_suite_create(&bundled.suite));
    assert_ok(kpick_ops_suite(bundled.context, bundled.device, bundled.suite));
    kpick_suite_clear_cases(bundled.suite, NULL);
    bundled.sgemm = find_op(&bundled, "sgemm");
    bundled.rmsnorm = find_op(&bundled, "rmsnorm");
    bundled.saxpy = find_op(&bundled, "saxpy");
    bundled.attention = find_op(&bundled, "attention");
    return bundled;
}

void bundled_suite_close(const bundled_suite *bundled)
{
    kpick_suite_destroy(bundled->suite);
    kpick_context_destroy(bundled->context);
}

kpick_status tune_case(const bundled_suite *bundled, kpick_op *op, const int64_t *shape)
{
    kpick_case desc = {.struct_size = sizeof desc, .op = op, .shape = shape};
    kpick_suite_clear_cases(bundled->suite, NULL);
    kpick_status status = kpick_suite_add_case(bundled->suite, &desc);
    return status == KPICK_OK ? kpick_suite_tune(bundled->suite, NULL, NULL) : status;
}

void assert_all_passed(kpick_op *op, const int64_t *shape)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, shape, &decision));
    assert_true(decision->verified);
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *impl = kpick_decision_impl(decision, i);
        if (impl->state == KPICK_STATE_REJECTED || impl->state == KPICK_STATE_UNCHECKED ||
            impl->state == KPICK_STATE_FAILED)
            fail_msg("%s %s: %s", decision->op, impl->name, impl->reason);
    }
    kpick_decision_destroy(decision);
}

void every_impl_passes_its_check(void **state)
{
    static const int64_t shapes[][5] = {{0, 0, 0},    {0, 5, 3, 2},      {5, 0, 3, 2}, {3, 5, 0, 2},
                                        {1, 1, 1, 1}, {1, 67, 33, 3, 1}, {7, 35, 19}};
    bundled_suite bundled = bundled_suite_open(state);
    kpick_op *ops[] = {bundled.sgemm, bundled.rmsnorm, bundled.saxpy, bundled.attention};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        for (size_t j = 0; j < COUNT_OF(shapes); j++) {
            assert_ok(tune_case(&bundled, ops[i], shapes[j]));
            assert_all_passed(ops[i], shapes[j]);
        }
    bundled_suite_close(&bundled);
}

enum { ROWS = 3, COLUMNS = 5, DEPTH = 7, HEAD_SIZE = 2 };
typedef enum { HONEST, BAD_ELEMENT, UNWRITTEN_ROW, FLAWS } flaw;

/* A host impl that has unchecked ops do its work, so that it can go wrong on any arch. */
typedef struct {
    const bundled_suite *helper;
    kpick_op *op; /* the helper's */
    flaw flaw;
} imitation;

static int imitate(void *untyped, const kpick_launch *launch)
{
    const imitation *self = launch->user;
    const bundled_suite *helper = self->helper;
    int64_t rows = ROWS - (self->flaw == UNWRITTEN_ROW);
    kpick_saxpy_args nudge = {.struct_size = sizeof nudge, .n = 1, .alpha = 0.001F};
    if (self->op == helper->sgemm || strcmp(kpick_op_name(self->op), "sgemm_nt") == 0) {
        kpick_sgemm_args args = *(kpick_sgemm_args *)untyped;
        args.m = rows;
        assert_ok(kpick_call(self->op, (int64_t[]){rows, COLUMNS, DEPTH}, &args));
        nudge.x = args.a;
        nudge.y = args.c;
    } else if (strcmp(kpick_op_name(self->op), "linear") == 0) {
        kpick_linear_args args = *(kpick_linear_args *)untyped;
        args.m = rows;
        assert_ok(kpick_linear(self->op, &args));
        nudge.x = args.x;
        nudge.y = args.y;
    } else if (self->op == helper->rmsnorm) {
        kpick_rmsnorm_args args = *(kpick_rmsnorm_args *)untyped;
        args.rows = rows;
        assert_ok(kpick_call(helper->rmsnorm, (int64_t[]){rows, COLUMNS}, &args));
        nudge.x = args.x;
        nudge.y = args.y;
    } else if (self->op == helper->attention) {
        kpick_attention_args args = *(kpick_attention_args *)untyped;
        args.queries -= self->flaw == UNWRITTEN_ROW;
        assert_ok(kpick_call(helper->attention,
                             (int64_t[]){ROWS, args.queries, DEPTH, HEAD_SIZE, 0}, &args));
        nudge.x = args.q;
        nudge.y = args.o;
    } else {
        kpick_saxpy_args args = *(kpick_saxpy_args *)untyped;
        args.n = rows;
        assert_ok(kpick_call(helper->saxpy, &rows, &args));
        nudge.x = args.x;
        nudge.y = args.y;
    }
    nudge.y++;
    if (self->flaw == BAD_ELEMENT)
        assert_ok(kpick_call(helper->saxpy, &nudge.n, &nudge));
    return (int)kpick_device_wait(helper->device, NULL, 0);
}

static void check_imitations(const bundled_suite *bundled, const bundled_suite *helper,
                             size_t index)
{
    static const char *const names[FLAWS] = {"honest", "bad element", "unwritten row"};
    static const int64_t shape[] = {ROWS, COLUMNS, DEPTH, HEAD_SIZE, 0};
    kpick_op *op = kpick_suite_op_at(bundled->suite, index);
    imitation imitations[FLAWS];
    for (flaw each = HONEST; each < FLAWS; each++) {
        imitations[each] = (imitation){helper, kpick_suite_op_at(helper->suite, index), each};
        kpick_impl_desc desc = {.struct_size = sizeof desc,
                                .name = names[each],
                                .run = imitate,
                                .user = &imitations[each],
                                .arch = KPICK_ARCH_CPU};
        assert_ok(kpick_op_add(op, &desc));
    }
    assert_ok(tune_case(bundled, op, shape));

    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, shape, &decision));
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *impl = kpick_decision_impl(decision, i);
        const char *cause = !strcmp(impl->name, names[BAD_ELEMENT])     ? "row 0, column 1 is"
                            : !strcmp(impl->name, names[UNWRITTEN_ROW]) ? "never written"
                                                                        : NULL;
        assert_int_equal(impl->state == KPICK_STATE_REJECTED, cause != NULL);
        if (cause)
            assert_contains(impl->reason, cause);
    }
    kpick_decision_destroy(decision);
}

void wrong_impls_are_rejected(void **state)
{
    bundled_suite bundled = bundled_suite_open(state), helper = bundled_suite_open(state);
    for (size_t i = 0; kpick_suite_op_at(bundled.suite, i); i++)
        check_imitations(&bundled, &helper, i);
    bundled_suite_close(&bundled);
    bundled_suite_close(&helper);
}

void bad_shapes_are_refused(void **state)
{
    bundled_suite bundled = bundled_suite_open(state);
    const struct {
        kpick_op *op;
        int64_t shape[3];
        const char *cause;
    } refusals[] = {
        {bundled.sgemm, {2, 2, -1}, "negative"},
        {bundled.rmsnorm, {-2, -2}, "negative"},
        {bundled.saxpy, {INT64_MIN}, "negative"},
        {bundled.saxpy, {KPICK_OPS_SUITE_MAX_FLOATS + 1}, "size is over the limit of 2^28"},
        {bundled.rmsnorm, {1 << 14, (1 << 14) + 1}, "2^28 floats"},
        {bundled.sgemm, {0, 1 << 20, 1 << 20}, "2^28 floats"},
        {bundled.sgemm, {8192, 8192, 8193}, "2^40 FLOPs"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_refused(tune_case(&bundled, refusals[i].op, refusals[i].shape), KPICK_ERROR_INVALID,
                       refusals[i].cause);
    /* No kernel supports this, so a GPU refuses it before the suite can. */
    bool on_cpu = kpick_device_describe(bundled.device)->arch == KPICK_ARCH_CPU;
    assert_int_equal(tune_case(&bundled, bundled.sgemm, (int64_t[]){INT64_MAX, INT64_MAX, 4}),
                     on_cpu ? KPICK_ERROR_INVALID : KPICK_ERROR_UNSUPPORTED);
    bundled_suite_close(&bundled);
}

/* The sanitizer, the validation layer and the simulated drivers each report what is leaked. */
void tuning_survives_each_allocation_failing(void **state)
{
    bundled_suite bundled = bundled_suite_open(state);
    long failures = 0;
    for (long index = 0, attempted = 1; index <= attempted; index++) {
        int64_t n = index + 1;
        allocations_fail_at(index, false);
        kpick_status status = tune_case(&bundled, bundled.saxpy, &n);
        attempted = allocations_count();
        allocations_fail_at(-1, false);
        failures += status != KPICK_OK;
        if (status != KPICK_OK) {
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
            assert_ok(tune_case(&bundled, bundled.saxpy, &n));
        }
        assert_all_passed(bundled.saxpy, &n);
    }
    assert_true(failures >= 3);
    bundled_suite_close(&bundled);
}

void the_callers_gpu_memory_is_refused(void **state)
{
    bundled_suite bundled = bundled_suite_open(state);
    gpu_buffer *buffer;
    float value = 3;
    assert_ok(gpu_buffer_create(bundled.device, sizeof value, &buffer));
    assert_ok(gpu_buffer_write(buffer, &value, sizeof value));
    float *address = gpu_buffer_address(buffer);
    kpick_saxpy_args args = {sizeof args, 1, address, address, 1, 0};
    assert_int_not_equal(kpick_tune(bundled.saxpy, &args.n, &args), KPICK_OK);
    assert_contains(kpick_last_error(), "add the shape as a case");

    /* Doing as it says works, and only the call changes the memory. */
    assert_ok(tune_case(&bundled, bundled.saxpy, &args.n));
    assert_all_passed(bundled.saxpy, &args.n);
    assert_ok(kpick_call(bundled.saxpy, &args.n, &args));
    assert_ok(gpu_buffer_read(buffer, &value, sizeof value));
    assert_true(value == 6);
    gpu_buffer_free(buffer);
    bundled_suite_close(&bundled);
}
