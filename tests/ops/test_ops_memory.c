/* The bundled ops' working memory: shared by threads, reused, and lacking. */
#include <pthread.h>

#include "common/scratch.h"
#include "ops/checks.h"
#include "sgemm/sgemm.h"
#include "support/allocations.h"

enum { M = 7, N = 50, K = 20, THREADS = 2 * SCRATCH_READY, BUFFER_BYTES = 64 };

static const int64_t shape[] = {M, N, K};

/* With A all 1 and B all `value`, each element of C is K * value exactly. */
typedef struct {
    kpick_op *op;
    float value, a[M * K], b[K * N], c[M * N];
    kpick_sgemm_args args;
    int wrong;
} job;

static void job_start(job *j, kpick_op *op, float value)
{
    *j = (job){.op = op, .value = value};
    j->args = (kpick_sgemm_args){sizeof j->args, M, N, K, 0, 0, 0, j->a, j->b, j->c, 0, NULL};
    for (size_t i = 0; i < COUNT_OF(j->a); i++)
        j->a[i] = 1;
    for (size_t i = 0; i < COUNT_OF(j->b); i++)
        j->b[i] = value;
}

static void job_run(job *j)
{
    memset(j->c, 0, sizeof j->c);
    j->wrong += kpick_call(j->op, shape, &j->args) != KPICK_OK;
    for (size_t i = 0; i < COUNT_OF(j->c); i++)
        j->wrong += j->c[i] != K * j->value;
}

static void *job_repeat(void *j)
{
    for (int i = 0; i < 200; i++)
        job_run(j);
    return NULL;
}

static void threads_keep_their_work_apart(void **state)
{
    static job jobs[THREADS];
    pthread_t threads[THREADS];
    forced_op forced = force_subject(kpick_sgemm_op, *state);
    for (int i = 0; i < THREADS; i++) {
        job_start(&jobs[i], forced.op, (float)i + 1);
        assert_int_equal(pthread_create(&threads[i], NULL, job_repeat, &jobs[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(jobs[i].wrong, 0);
    kpick_context_destroy(forced.context);
}

static void a_call_allocates_nothing(void **state)
{
    forced_op forced = force_subject(kpick_sgemm_op, *state);
    kpick_plan *plan;
    assert_ok(kpick_plan_get_serve_only(forced.op, shape, &plan));
    job j;
    job_start(&j, forced.op, 2);
    allocations_fail_at(-1, false);
    for (int i = 0; i < 2 * SCRATCH_READY; i++)
        assert_ok(kpick_plan_call(plan, &j.args));
    assert_int_equal(allocations_count(), 0);
    assert_true(j.c[0] == 2 * K);
    kpick_context_destroy(forced.context);
}

TEST(an_impl_with_no_memory_declines_before_it_writes)
{
    if (!cpu_runs(ISA_AVX2))
        skip();
#ifdef __x86_64__
    const bundled_impl *impls[] = {&sgemm_avx2_packed, &sgemm_avx2_skinny, &sgemm_nt_avx2_packed,
                                   &sgemm_nt_avx2_dot};
    for (size_t i = 0; i < COUNT_OF(impls); i++) {
        job j;
        job_start(&j, NULL, 2);
        j.c[0] = -1;
        kpick_launch no_pool = {.struct_size = sizeof no_pool, .shape = shape};
        allocations_fail_at(0, true);
        int code = impls[i]->run(&j.args, &no_pool);
        allocations_fail_at(-1, false);
        assert_int_equal(code, KPICK_DECLINE);
        assert_true(j.c[0] == -1);
    }
#endif
}

TEST(creating_an_op_survives_each_allocation_failing)
{
    for (long index = 0, attempted = 1; index <= attempted; index++) {
        kpick_context *context;
        kpick_op *op, *found;
        assert_ok(kpick_context_create(NULL, &context));
        allocations_fail_at(index, false);
        kpick_status status = kpick_sgemm_op(context, &op);
        attempted = allocations_count();
        allocations_fail_at(-1, false);
        if (status != KPICK_OK) {
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
            assert_null(op);
            assert_int_equal(kpick_op_find(context, "sgemm", &found), KPICK_ERROR_NOT_FOUND);
            assert_ok(kpick_sgemm_op(context, &op));
        }
        job j;
        job_start(&j, op, 3);
        for (size_t i = 0; i < 2 * kpick_op_impl_count(op); i++)
            job_run(&j);
        assert_int_equal(j.wrong, 0);
        kpick_context_destroy(context);
    }
}

TEST(a_pool_lends_distinct_buffers_even_past_its_slots)
{
    scratch borrowed[SCRATCH_SLOTS + 2];
    scratch_pool *pool = scratch_pool_create(BUFFER_BYTES);
    for (int round = 0; round < 2; round++) {
        allocations_fail_at(-1, false);
        for (size_t i = 0; i < COUNT_OF(borrowed); i++) {
            borrowed[i] = scratch_borrow(pool, BUFFER_BYTES);
            *(size_t *)borrowed[i].memory = i;
        }
        assert_int_equal(allocations_count(),
                         COUNT_OF(borrowed) - (round ? SCRATCH_SLOTS : SCRATCH_READY));
        for (size_t i = 0; i < COUNT_OF(borrowed); i++) {
            assert_int_equal(*(size_t *)borrowed[i].memory, i);
            scratch_return(pool, borrowed[i]);
        }
    }
    scratch_pool_destroy(pool);
}

TEST(a_failed_borrow_frees_its_slot)
{
    allocations_fail_at(1, true);
    scratch_pool *pool = scratch_pool_create(BUFFER_BYTES);
    scratch failed = scratch_borrow(pool, BUFFER_BYTES);
    allocations_fail_at(-1, false);
    assert_null(failed.memory);
    scratch borrowed = scratch_borrow(pool, BUFFER_BYTES);
    assert_non_null(borrowed.memory);
    assert_int_equal(borrowed.slot, 0);
    scratch_return(pool, borrowed);
    scratch_pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHECK(threads_keep_their_work_apart, "avx2_packed", ISA_AVX2, ""),
        CHECK(threads_keep_their_work_apart, "avx2_skinny", ISA_AVX2, ""),
        CHECK(a_call_allocates_nothing, "avx2_packed", ISA_AVX2, ""),
        CHECK(a_call_allocates_nothing, "avx2_skinny", ISA_AVX2, ""),
        cmocka_unit_test(an_impl_with_no_memory_declines_before_it_writes),
        cmocka_unit_test(creating_an_op_survives_each_allocation_failing),
        cmocka_unit_test(a_pool_lends_distinct_buffers_even_past_its_slots),
        cmocka_unit_test(a_failed_borrow_frees_its_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
