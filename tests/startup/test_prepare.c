/* Prepare and release hooks. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/rig.h"

typedef struct {
    rig *world;
    double cost_ns;
    int failures_left;
    kpick_fault fault;
    int prepared, released, runs;
} kernel;

static int prepare(const int64_t *shape, void *user, void **state)
{
    kernel *self = user;
    if (self->failures_left-- > 0)
        return kpick_fail(self->fault, ENOMEM, "no room to pack");
    int64_t *packed = malloc(sizeof *packed);
    assert_non_null(packed);
    *packed = shape ? shape[0] : 0;
    *state = packed;
    self->prepared++;
    rig_work(self->world, 5e8);
    return 0;
}

static void release(void *state, void *user)
{
    kernel *self = user;
    free(state);
    self->released++;
    rig_work(self->world, 7e6);
}

static int run(void *args, const kpick_launch *launch)
{
    (void)args;
    kernel *self = launch->user;
    assert_int_equal(*(const int64_t *)launch->state, launch->shape ? launch->shape[0] : 0);
    self->runs++;
    rig_work(self->world, self->cost_ns);
    return 0;
}

static kernel slow, fast;

static rig *pair(rig_options options)
{
    rig *world = rig_open(options);
    slow = (kernel){world, .cost_ns = 9000};
    fast = (kernel){world, .cost_ns = 1000};
    kpick_impl_desc desc = {
        sizeof desc, "slow", .run = run, .user = &slow, .prepare = prepare, .release = release};
    assert_ok(kpick_op_add(world->op, &desc));
    desc.name = "fast";
    desc.user = &fast;
    assert_ok(kpick_op_add(world->op, &desc));
    return world;
}

static void close_balanced(rig *world)
{
    rig_close(world);
    assert_int_equal(slow.released, slow.prepared);
    assert_int_equal(fast.released, fast.prepared);
}

TEST(the_hooks_are_not_timed_and_their_cost_is_reported)
{
    for (int tuned = 0; tuned < 2; tuned++) {
        rig *world = pair((rig_options){0});
        rig_set_policy(world, (kpick_policy){.active_trials = 1});
        if (tuned)
            assert_ok(kpick_tune(world->op, NULL, NULL));
        rig_call(world, 50);
        assert_winner(world, "fast");
        assert_float_equal(rig_decision(world).estimate_ns, 1000, 0);
        assert_float_equal(rig_evidence(world, "fast").prepare_ns, 5e8, 0);
        assert_int_equal(slow.prepared + fast.prepared, 2);
        close_balanced(world);
    }
}

TEST(tuning_releases_the_losers)
{
    rig *world = pair((rig_options){0});
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_int_equal(slow.released, 1);
    assert_int_equal(fast.released, 0);
    assert_float_equal(rig_evidence(world, "slow").release_ns, 7e6, 0);
    close_balanced(world);
}

TEST(a_cached_winner_is_prepared_at_startup_and_no_other)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    for (int start = 0; start < 3; start++) {
        rig *world = pair((rig_options){.cache_path = path});
        assert_ok((start < 2 ? kpick_tune : kpick_call)(world->op, NULL, NULL));
        assert_int_equal(fast.prepared, 1);
        assert_int_equal(slow.prepared, start == 0);
        assert_int_equal(fast.runs == 0, start == 1);
        close_balanced(world);
    }
    unlink(path);
}

TEST(a_serve_only_plan_runs_only_what_is_prepared)
{
    rig *world = pair((rig_options){0});
    kpick_plan *plan;
    assert_ok(kpick_plan_get_serve_only(world->op, NULL, &plan));
    assert_int_equal(slow.prepared, 1);
    assert_ok(kpick_plan_call(plan, NULL));
    assert_ok(kpick_force(world->op, "fast"));
    assert_int_equal(fast.prepared, 1);
    assert_ok(kpick_plan_call(plan, NULL));
    assert_int_equal(slow.runs, 1);
    assert_int_equal(fast.runs, 1);
    close_balanced(world);
}

TEST(a_failure_to_prepare_costs_no_call_and_a_transient_one_is_no_ban)
{
    for (int mode = 0; mode < 4; mode++) {
        rig *world = pair((rig_options){0});
        fast.failures_left = 2;
        fast.fault = mode % 2 ? KPICK_FAULT_TRANSIENT : KPICK_FAULT_IMPL;
        if (mode / 2)
            assert_ok(kpick_tune(world->op, NULL, NULL));
        rig_call(world, 50);
        assert_decided(world, mode % 2 ? "fast" : "slow", KPICK_CLEAR);
        close_balanced(world);
    }

    rig *world = pair((rig_options){0});
    slow.failures_left = fast.failures_left = 1;
    slow.fault = fast.fault = KPICK_FAULT_TRANSIENT;
    assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_IMPL_FAILED,
                   "failed to prepare with code 12: no room to pack");
    rig_call(world, 1);
    close_balanced(world);
}

TEST(each_shape_has_its_own_state_even_past_the_limit)
{
    rig *world = pair((rig_options){.rank = 1});
    rig_set_policy(world, (kpick_policy){.max_shapes = 4});
    for (int64_t i = 0; i < 200; i++)
        assert_ok(kpick_call(world->op, (int64_t[]){i % 8}, NULL));
    assert_int_equal(slow.prepared + fast.prepared - slow.released - fast.released, 8);
    close_balanced(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hooks_are_not_timed_and_their_cost_is_reported),
        cmocka_unit_test(tuning_releases_the_losers),
        cmocka_unit_test(a_cached_winner_is_prepared_at_startup_and_no_other),
        cmocka_unit_test(a_serve_only_plan_runs_only_what_is_prepared),
        cmocka_unit_test(a_failure_to_prepare_costs_no_call_and_a_transient_one_is_no_ban),
        cmocka_unit_test(each_shape_has_its_own_state_even_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
