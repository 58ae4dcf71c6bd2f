/* Threads and forks. Each thread has its own fake clock, so the winners are certain whatever the
 * interleaving; the ThreadSanitizer build checks the rest. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dispatch/record.h"
#include "support/testing.h"

enum { THREADS = 8, CALLS = 3000, SHAPES = 20 };

static _Thread_local uint64_t thread_now_ns;
static _Thread_local bool parks; /* in its next run, until released */
static sem_t parked, released;
static kpick_context *context;
static kpick_op *op;
static atomic_long work_done, errors;

static uint64_t read_clock(void *user)
{
    (void)user;
    return thread_now_ns;
}

static int run(void *args, const kpick_launch *launch)
{
    if (parks) {
        parks = false;
        sem_post(&parked);
        sem_wait(&released);
    }
    thread_now_ns += *(const uint64_t *)launch->user;
    if (args)
        atomic_fetch_add((atomic_long *)args, 1);
    return 0;
}

static kpick_status add(const char *name, const uint64_t *cost_ns)
{
    kpick_impl_desc desc = {sizeof desc, name, .run = run, .user = (void *)cost_ns};
    return kpick_op_add(op, &desc);
}

static void set_up(kpick_policy policy)
{
    static const uint64_t slow_ns = 10000, fast_ns = 1000;
    kpick_context_options options = {.struct_size = sizeof options, .now_ns = read_clock};
    assert_ok(kpick_context_create(&options, &context));
    assert_ok(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "op", .rank = 1}, &op));
    assert_ok(add("slow", &slow_ns));
    assert_ok(add("fast", &fast_ns));
    policy.struct_size = sizeof policy;
    assert_ok(kpick_op_set_policy(op, &policy));
    work_done = errors = 0;
    sem_init(&parked, 0, 0);
    sem_init(&released, 0, 0);
}

/* cmocka's assertions may be used on the main thread alone. */
static void check(kpick_status status)
{
    errors += status != KPICK_OK;
}

static void *call_many(void *unused)
{
    kpick_plan *plans[2] = {0};
    check(kpick_plan_get(op, (int64_t[]){0}, &plans[0]));
    check(kpick_plan_get_serve_only(op, (int64_t[]){1}, &plans[1]));
    for (int64_t i = 0; i < CALLS; i++)
        check(i % 7 < 2 ? kpick_plan_call(plans[i % 7], &work_done)
                        : kpick_call(op, (int64_t[]){i % SHAPES}, &work_done));
    kpick_plan_release(plans[0]);
    kpick_plan_release(plans[1]);
    return unused;
}

static void beside_callers(void (*meddle)(void))
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_many, NULL), 0);
    if (meddle)
        meddle();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(errors, 0);
    assert_int_equal(work_done, THREADS * CALLS);
}

static void assert_all_settle_on(const char *winner)
{
    for (int64_t shape = 0; shape < SHAPES; shape++) {
        for (int i = 0; i < 500 && !kpick_winner(op, &shape); i++)
            assert_ok(kpick_call(op, &shape, NULL));
        assert_string_equal(kpick_winner(op, &shape), winner);
    }
    kpick_context_destroy(context);
}

TEST(many_threads_meet_cold_shapes)
{
    set_up((kpick_policy){0});
    beside_callers(NULL);
    assert_int_equal(kpick_op_shape_count(op), SHAPES);
    assert_all_settle_on("fast");
}

TEST(triggers_and_the_watch_fire_on_many_threads)
{
    set_up((kpick_policy){.rerace_after_calls = 40, .rerace_after_ns = 1000000, .watch_every = 3});
    beside_callers(NULL);
    assert_all_settle_on("fast");
}

static void change_everything(void)
{
    static const uint64_t costs_ns[] = {5000, 100, 7000, 300};
    for (int64_t i = 0; i < 40; i++) {
        kpick_decision *decision = NULL;
        kpick_policy policy = {.struct_size = sizeof policy, .watch_every = i % 3};
        if (i % 10 == 0)
            check(add((char[]){(char)('a' + i / 10), 0}, &costs_ns[i / 10]));
        check(kpick_tune(op, (int64_t[]){i % SHAPES}, NULL));
        check(kpick_decision_get(op, (int64_t[]){i % SHAPES}, &decision));
        kpick_decision_destroy(decision);
        check(kpick_force(op, i % 2 ? NULL : "slow"));
        check(kpick_op_set_policy(op, &policy));
        check(kpick_rerace_all(op));
    }
}

TEST(the_op_changes_while_threads_call)
{
    set_up((kpick_policy){0});
    beside_callers(change_everything);
    assert_all_settle_on("b");
}

static void *park_in_a_call(void *tune)
{
    parks = true;
    check((tune ? kpick_tune : kpick_call)(op, (int64_t[]){0}, NULL));
    return NULL;
}

static pthread_t start_parked(bool tune)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, park_in_a_call, tune ? &op : NULL), 0);
    sem_wait(&parked);
    return thread;
}

static void release(pthread_t thread)
{
    sem_post(&released);
    pthread_join(thread, NULL);
    assert_int_equal(errors, 0);
}

TEST(the_best_so_far_serves_while_a_sample_is_out)
{
    const int64_t shape[] = {0};
    set_up((kpick_policy){.active_trials = 3});
    pthread_t thread = start_parked(false);
    for (int i = 0; i < 5; i++)
        assert_ok(kpick_call(op, shape, NULL));
    uint64_t before_ns = thread_now_ns;
    for (int i = 0; i < 100; i++)
        assert_ok(kpick_call(op, shape, NULL));
    assert_int_equal(thread_now_ns - before_ns, 100 * 1000);
    assert_null(kpick_winner(op, shape));
    release(thread);
    assert_string_equal(kpick_winner(op, shape), "fast");
    kpick_context_destroy(context);
}

static void assert_child_succeeds(bool (*work)(void))
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        _exit(work() ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool decide_old_and_new_shapes(void)
{
    for (int64_t shape = -1; shape <= 0; shape++) {
        for (int i = 0; i < 100; i++)
            check(kpick_call(op, &shape, NULL));
        if (!kpick_winner(op, &shape) || strcmp(kpick_winner(op, &shape), "fast") != 0)
            return false;
    }
    return errors == 0;
}

TEST(a_child_finishes_races_that_other_threads_had_begun)
{
    for (int tune = 0; tune < 2; tune++) {
        set_up((kpick_policy){.active_trials = 3});
        pthread_t thread = start_parked(tune);
        assert_child_succeeds(decide_old_and_new_shapes);
        release(thread);
        kpick_context_destroy(context);
    }
}

static void *hold_the_lock(void *unused)
{
    pthread_mutex_lock(op->lock);
    sem_post(&parked);
    sem_wait(&released);
    pthread_mutex_unlock(op->lock);
    sem_wait(&released);
    return unused;
}

static void let_go_during_fork(void)
{
    sem_post(&released);
}

TEST(a_child_never_inherits_a_held_lock)
{
    set_up((kpick_policy){0});
    /* Registered after kpick's handler, so it runs just before that one waits for the lock. */
    pthread_atfork(let_go_during_fork, NULL, NULL);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, hold_the_lock, NULL), 0);
    sem_wait(&parked);
    assert_child_succeeds(decide_old_and_new_shapes);
    release(thread);
    kpick_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_threads_meet_cold_shapes),
        cmocka_unit_test(triggers_and_the_watch_fire_on_many_threads),
        cmocka_unit_test(the_op_changes_while_threads_call),
        cmocka_unit_test(the_best_so_far_serves_while_a_sample_is_out),
        cmocka_unit_test(a_child_finishes_races_that_other_threads_had_begun),
        cmocka_unit_test(a_child_never_inherits_a_held_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
