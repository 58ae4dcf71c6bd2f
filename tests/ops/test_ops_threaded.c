/* The threaded impls: the single-threaded ones' checks, and what threads add. */
#include <pthread.h>
#include <stdlib.h>

#include "ops/attention.h"
#include "sgemm/sgemm.h"
#include "support/allocations.h"
#include "support/needs.h"
#include "threaded/team.h"
#include "threaded/threaded.h"

enum { THREADS = 3 };

/* The OpenMP runtime is not instrumented, and a forked child starts threads of its own. */
__attribute__((visibility("default"))) const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "ignore_noninstrumented_modules=1:die_after_fork=0";
}

static kpick_context *context;
static size_t first_threaded;

static int open_context(void **state)
{
    (void)state;
    return kpick_context_create(NULL, &context);
}

static int close_context(void **state)
{
    (void)state;
    kpick_context_destroy(context);
    return 0;
}

static kpick_op *threaded_op(op_maker *make, uint32_t threads)
{
    kpick_op *op;
    assert_ok(make(context, &op));
    first_threaded = kpick_op_impl_count(op);
    kpick_status status = kpick_ops_add_threaded(op, threads);
    if (!is_built("openmp")) {
        assert_int_equal(status, KPICK_ERROR_ABSENT);
        assert_contains(kpick_last_error(), "without OpenMP");
        assert_int_equal(kpick_op_impl_count(op), first_threaded);
        skip();
    }
    assert_ok(status);
    assert_true(kpick_op_impl_count(op) > first_threaded);
    assert_ok(kpick_force(op, kpick_op_impl_name(op, first_threaded)));
    return op;
}

static void check_product(kpick_op *op, const int64_t shape[3], bool accumulates)
{
    bool transposed = strcmp(kpick_op_name(op), "sgemm_nt") == 0;
    int64_t m = shape[0], n = shape[1], k = shape[2];
    matrix a = matrix_random(m, k, LAYOUT_PADDED_AT_START, 1);
    matrix b = matrix_random(k, n, LAYOUT_PACKED_AT_END, 2);
    matrix bt = matrix_blank(n, k, LAYOUT_PADDED_AT_START), *given = transposed ? &bt : &b;
    for (int64_t i = 0; i < k * n; i++)
        *matrix_at(&bt, i % n, i / n) = *matrix_at(&b, i / n, i % n);
    matrix before = matrix_random(m, n, LAYOUT_PADDED_AT_START, 3);
    matrix c = matrix_random(m, n, LAYOUT_PADDED_AT_START, 3);
    kpick_sgemm_args args = {sizeof args,
                             m,
                             n,
                             k,
                             a.ld,
                             given->ld,
                             c.ld,
                             a.values,
                             given->values,
                             c.values,
                             accumulates ? KPICK_SGEMM_ACCUMULATE : 0,
                             NULL};
    if (accumulates && k)
        assert_ok(kpick_constant_create(given->values, given->rows * given->stride * sizeof(float),
                                        &args.b_constant));
    assert_ok(kpick_call(op, shape, &args));
    kpick_constant_destroy(args.b_constant);
    if (accumulates)
        sgemm_compare_sum(&a, &b, &before, &c);
    else
        sgemm_compare(&a, &b, &c);
    const matrix *all[] = {&a, &b, &bt, &before, &c};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        matrix_destroy(all[i]);
}

static void check_products(op_maker *make, uint32_t threads)
{
    static const int64_t shapes[][3] = {{0, 5, 5},   {3, 70, 0},   {1, 1, 1},
                                        {1, 333, 9}, {2, 64, 7},   {2, 65, 7},
                                        {41, 3, 5},  {7, 200, 17}, {150, 130, 3}};
    kpick_op *op = threaded_op(make, threads);
    for (size_t impl = first_threaded; impl < kpick_op_impl_count(op); impl++) {
        assert_ok(kpick_force(op, kpick_op_impl_name(op, impl)));
        for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++)
            check_product(op, shapes[i / 2], i % 2);
    }
    kpick_op_destroy(op);
}

TEST(sgemm_is_correct_on_threads)
{
    for (uint32_t threads = 3; threads <= 4; threads++) {
        check_products(kpick_sgemm_op, threads);
        check_products(kpick_sgemm_nt_op, threads);
    }
}

TEST(linear_is_correct_on_threads)
{
    static const int64_t shapes[][3] = {
        {1, 1, 1}, {3, 70, 0}, {1, 433, 9}, {7, 50, 17}, {41, 3, 5}};
    kpick_op *op = threaded_op(kpick_linear_op, 4);
    for (size_t impl = first_threaded; impl < kpick_op_impl_count(op); impl++) {
        assert_ok(kpick_force(op, kpick_op_impl_name(op, impl)));
        for (unsigned i = 0; i < LINEAR_VARIANTS; i++)
            linear_check_shape(op, shapes[i % 5][0], shapes[i % 5][1], shapes[i % 5][2], i);
    }
}

static void call_attention(const attention_case *made, const void *op)
{
    kpick_attention_args args = made->args;
    assert_ok(kpick_call((kpick_op *)op, made->shape, &args));
}

static void check_attention(kpick_op *op, const int64_t shape[5])
{
    attention_case made = attention_case_create(shape, 0, 1);
    call_attention(&made, op);
    attention_case_finish(&made);
}

TEST(attention_is_correct_on_threads)
{
    kpick_op *op = threaded_op(kpick_attention_op, THREADS);
    attention_check_cases(call_attention, op);
    check_attention(op, (int64_t[]){7, 2, 9, 5, 1});
    check_attention(op, (int64_t[]){2, 131, 140, 5, 1});
    check_attention(op, (int64_t[]){2, 140, 70, 5, 1});
}

enum { SIDE = 130 };
static const int64_t square[] = {SIDE, SIDE, 2};

/* With A and B all 1, each call adds exactly 2 to C. */
typedef struct {
    kpick_sgemm_args args;
    float ones[2 * SIDE], c[SIDE * SIDE];
} sum_job;

static sum_job *sum_job_create(void)
{
    sum_job *job = calloc(1, sizeof *job);
    for (size_t i = 0; i < COUNT_OF(job->ones); i++)
        job->ones[i] = 1;
    job->args = (kpick_sgemm_args){
        sizeof job->args, SIDE,           SIDE,        2,
        .a = job->ones,   .b = job->ones, .c = job->c, .flags = KPICK_SGEMM_ACCUMULATE};
    return job;
}

static bool adds_once(kpick_op *op, sum_job *job)
{
    memset(job->c, 0, sizeof job->c);
    bool right = kpick_call(op, square, &job->args) == KPICK_OK;
    for (size_t i = 0; i < COUNT_OF(job->c); i++)
        right &= job->c[i] == 2;
    return right;
}

typedef struct {
    kpick_op *op;
    bool *right;
    pthread_t *threads;
} nested_calls;

static void call_from_team(size_t part, const void *untyped)
{
    const nested_calls *calls = untyped;
    sum_job *job = sum_job_create();
    calls->right[part] = adds_once(calls->op, job);
    calls->threads[part] = pthread_self();
    free(job);
}

TEST(a_team_has_several_threads_and_each_may_call_a_threaded_impl)
{
    bool right[THREADS] = {0};
    pthread_t threads[THREADS];
    nested_calls calls = {threaded_op(kpick_sgemm_op, THREADS), right, threads};
    team_run(THREADS, THREADS, call_from_team, &calls);
    for (size_t i = 0; i < THREADS; i++) {
        assert_true(right[i]);
        assert_false(pthread_equal(threads[i], threads[(i + 1) % THREADS]));
    }
}

TEST(isolated_trials_work_after_the_parent_has_used_threads)
{
    kpick_op *op = threaded_op(kpick_sgemm_op, THREADS);
    sum_job *job = sum_job_create();
    assert_true(adds_once(op, job));
    kpick_policy policy = {sizeof policy, .active_trials = 1, .flags = KPICK_POLICY_ISOLATE,
                           .first_run_timeout_ns = 10000000000};
    assert_ok(kpick_op_set_policy(op, &policy));
    assert_ok(kpick_force(op, NULL));
    assert_ok(kpick_tune(op, square, &job->args));
    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, square, &decision));
    size_t threaded_trials = 0;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *impl = kpick_decision_impl(decision, i);
        assert_int_not_equal(impl->state, KPICK_STATE_FAILED);
        threaded_trials += strstr(impl->name, "_3_threads") ? impl->trials : 0;
    }
    assert_true(threaded_trials > 0);
    kpick_decision_destroy(decision);
    assert_ok(kpick_force(op, kpick_op_impl_name(op, first_threaded)));
    assert_true(adds_once(op, job));
    free(job);
}

TEST(a_lack_of_memory_is_a_status_or_a_slower_part)
{
    kpick_op_destroy(threaded_op(kpick_sgemm_op, 2));
    sum_job *job = sum_job_create();
    kpick_status status = KPICK_ERROR_NO_MEMORY;
    for (long index = 0; status != KPICK_OK; index++) {
        kpick_op *op;
        assert_ok(kpick_sgemm_op(context, &op));
        allocations_fail_at(index, true);
        status = kpick_ops_add_threaded(op, 2);
        allocations_fail_at(-1, false);
        if (status != KPICK_OK)
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
        assert_true(adds_once(op, job));
        kpick_op_destroy(op);
    }
    free(job);
}

static int decline(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return KPICK_DECLINE;
}

TEST(the_reference_takes_a_part_that_its_impl_declines)
{
    sum_job *job = sum_job_create();
    threaded_impl impl = {&(bundled_impl){.run = decline}, &sgemm_reference, NULL, THREADS};
    assert_int_equal(
        sgemm_threaded_run(&job->args, &(kpick_launch){.user = &impl, .shape = square}), 0);
    for (size_t i = 0; i < COUNT_OF(job->c); i++)
        assert_true(job->c[i] == 2);
    free(job);
}

TEST(each_count_has_names_of_its_own)
{
    kpick_op *op = threaded_op(kpick_attention_op, 2);
    assert_ok(kpick_ops_add_threaded(op, 1));
    assert_ok(kpick_ops_add_threaded(op, KPICK_OPS_MAX_THREADS));
    assert_refused(kpick_ops_add_threaded(op, 2), KPICK_ERROR_DUPLICATE, "_2_threads");
    assert_int_equal(kpick_op_impl_count(op), first_threaded + 2);
    assert_contains(kpick_op_impl_name(op, first_threaded + 1), "_256_threads");
    size_t usual;
    assert_ok(team_prepare(&usual));
    kpick_op_destroy(op);
    assert_ok(kpick_attention_op(context, &op));
    assert_ok(kpick_ops_add_threaded(op, 0));
    assert_int_equal(kpick_op_impl_count(op), first_threaded + (usual > 1));
}

TEST(other_ops_and_counts_are_refused)
{
    kpick_op *op;
    assert_refused(kpick_ops_add_threaded(NULL, 2), KPICK_ERROR_INVALID, "NULL");
    assert_ok(kpick_saxpy_op(context, &op));
    assert_refused(kpick_ops_add_threaded(op, 2), KPICK_ERROR_INVALID, "bundled sgemm");
    assert_ok(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "sgemm", .rank = 3}, &op));
    assert_refused(kpick_ops_add_threaded(op, 2), KPICK_ERROR_INVALID, "bundled sgemm");
    assert_ok(kpick_attention_op(context, &op));
    assert_refused(kpick_ops_add_threaded(op, KPICK_OPS_MAX_THREADS + 1), KPICK_ERROR_LIMIT, "256");
}

#define IN_CONTEXT(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_CONTEXT(sgemm_is_correct_on_threads),
        IN_CONTEXT(linear_is_correct_on_threads),
        IN_CONTEXT(attention_is_correct_on_threads),
        IN_CONTEXT(a_team_has_several_threads_and_each_may_call_a_threaded_impl),
        IN_CONTEXT(isolated_trials_work_after_the_parent_has_used_threads),
        IN_CONTEXT(a_lack_of_memory_is_a_status_or_a_slower_part),
        IN_CONTEXT(the_reference_takes_a_part_that_its_impl_declines),
        IN_CONTEXT(each_count_has_names_of_its_own),
        IN_CONTEXT(other_ops_and_counts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
