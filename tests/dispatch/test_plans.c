/* Plans, what a locked-in call may not do, and the ends of ops. */
#include <pthread.h>

#include "support/allocations.h"
#include "support/rig.h"

static long locks_taken;

int __real_pthread_mutex_lock(pthread_mutex_t *mutex);

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks_taken++;
    return __real_pthread_mutex_lock(mutex);
}

static void start_counting(rig *world)
{
    allocations_fail_at(-1, false);
    locks_taken = world->clock_reads = world->log_lines = 0;
}

static void assert_nothing_counted(const rig *world)
{
    assert_int_equal(allocations_count(), 0);
    assert_int_equal(locks_taken, 0);
    assert_int_equal(world->clock_reads, 0);
    assert_int_equal(world->log_lines, 0);
}

static rig *three(void)
{
    rig *world = rig_open((rig_options){.log_level = KPICK_LOG_DEBUG});
    rig_add(world, "slow", 9000);
    rig_add_default(world, "usual", 3000);
    rig_add(world, "fast", 1000);
    return world;
}

TEST(a_plan_races_and_then_locks_allocates_and_times_nothing)
{
    rig *world = three();
    kpick_plan *plan;
    assert_ok(kpick_plan_get(world->op, NULL, &plan));
    long x = 0;
    start_counting(world);
    for (int i = 0; i < 50; i++)
        assert_ok(kpick_plan_call(plan, &x));
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_true(locks_taken > 0 && allocations_count() > 0);

    start_counting(world);
    for (int declines = 0; declines < 2; declines++) {
        world->impls[2].code = declines ? KPICK_DECLINE : 0;
        assert_ok(kpick_plan_call(plan, &x));
        assert_ok((kpick_plan_call)(plan, &x));
        assert_ok(kpick_call(world->op, NULL, &x));
        assert_ok((kpick_call)(world->op, NULL, &x));
    }
    assert_nothing_counted(world);
    assert_int_equal(x, 58);

    kpick_plan_release(plan);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

static void assert_served_quietly_by(rig *world, kpick_plan *plan, const fake_impl *server)
{
    long runs = server->runs;
    start_counting(world);
    for (int i = 0; i < 100; i++)
        assert_ok(kpick_plan_call(plan, NULL));
    assert_nothing_counted(world);
    assert_int_equal(server->runs, runs + 100);
}

TEST(a_serve_only_plan_follows_every_change_and_does_no_more_than_serve)
{
    rig *world = three();
    rig_set_policy(world, (kpick_policy){.rerace_after_ns = 1, .watch_every = 1});
    kpick_plan *plan;
    assert_ok(kpick_plan_get_serve_only(world->op, NULL, &plan));
    assert_served_quietly_by(world, plan, &world->impls[1]);
    assert_null(kpick_winner(world->op, NULL));

    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_served_quietly_by(world, plan, &world->impls[2]);
    assert_ok(kpick_force(world->op, "slow"));
    assert_served_quietly_by(world, plan, &world->impls[0]);
    assert_ok(kpick_force(world->op, NULL));
    fake_impl *added = rig_add(world, "fastest", 10);
    assert_served_quietly_by(world, plan, &world->impls[2]);
    rig_decide(world);
    assert_served_quietly_by(world, plan, added);
    added->code = KPICK_DECLINE;
    assert_served_quietly_by(world, plan, &world->impls[2]);
    kpick_plan_release(plan);
    rig_close(world);
}

TEST(a_serve_only_plan_survives_failures_without_a_lock)
{
    rig *world = three();
    kpick_plan *plan;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_ok(kpick_plan_get_serve_only(world->op, NULL, &plan));
    start_counting(world);
    for (int i = 2; i >= 0; i--) {
        assert_served_quietly_by(world, plan, &world->impls[i]);
        world->impls[i].code = 9;
        assert_refused(kpick_plan_call(plan, NULL), KPICK_ERROR_IMPL_FAILED, world->impls[i].name);
        assert_nothing_counted(world);
    }
    assert_refused(kpick_plan_call(plan, NULL), KPICK_ERROR_IMPL_FAILED, "every impl has failed");
    assert_nothing_counted(world);
    assert_null(kpick_winner(world->op, NULL));
    rig_close(world);
}

TEST(plans_stay_valid_as_the_op_meets_more_shapes)
{
    rig *world = rig_open((rig_options){.rank = 1});
    rig_add(world, "only", 1);
    kpick_plan *plan;
    assert_ok(kpick_plan_get(world->op, (int64_t[]){-1}, &plan));
    long x = 0;
    for (int64_t n = 0; n < 20000; n++) {
        assert_ok(kpick_call(world->op, &n, &x));
        assert_ok(kpick_plan_call(plan, &x));
    }
    assert_int_equal(x, 40000);
    assert_int_equal(kpick_op_shape(world->op, 20000)[0], 19999);
    assert_null(kpick_op_shape(world->op, 20001));
    rig_close(world);
}

static int do_nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

static void count_destruction(void *user)
{
    ++*(int *)user;
}

TEST(each_impl_is_destroyed_once_with_its_op_or_context)
{
    int destroyed = 0;
    rig *world = rig_open((rig_options){0});
    kpick_impl_desc desc = {sizeof desc, "a", .run = do_nothing, .user = &destroyed,
                            .destroy = count_destruction};
    assert_ok(kpick_op_add(world->op, &desc));
    assert_int_equal(kpick_op_add(world->op, &desc), KPICK_ERROR_DUPLICATE);
    rig_call(world, 1);
    assert_int_equal(destroyed, 0);
    kpick_op_destroy(world->op);
    assert_int_equal(destroyed, 1);

    kpick_op *found;
    assert_refused(kpick_op_find(world->context, "op", &found), KPICK_ERROR_NOT_FOUND, "\"op\"");
    kpick_op_desc again = {sizeof again, .name = "op"};
    assert_ok(kpick_op_create(world->context, &again, &world->op));
    assert_ok(kpick_op_find(world->context, "op", &found));
    assert_ptr_equal(found, world->op);
    assert_ok(kpick_op_add(found, &desc));
    rig_close(world);
    assert_int_equal(destroyed, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_races_and_then_locks_allocates_and_times_nothing),
        cmocka_unit_test(a_serve_only_plan_follows_every_change_and_does_no_more_than_serve),
        cmocka_unit_test(a_serve_only_plan_survives_failures_without_a_lock),
        cmocka_unit_test(plans_stay_valid_as_the_op_meets_more_shapes),
        cmocka_unit_test(each_impl_is_destroyed_once_with_its_op_or_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
