/* Shapes that have not raced: what is said of them, what is kept for them, and on devices. */
#include <stdlib.h>

#include "dispatch/fake_device.h"
#include "dispatch/op.h"

static void by_size(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (double)self->shape[0]);
}

static void call_size(rig *world, int64_t size, int calls)
{
    for (int i = 0; i < calls; i++)
        assert_ok(kpick_call(world->op, &size, NULL));
}

/* With its first shape decided. */
static rig *trio(void)
{
    rig *world = rig_open((rig_options){.rank = 1});
    rig_add(world, "hopeless", 300)->behave = by_size;
    rig_add(world, "fast", 10)->behave = by_size;
    rig_add(world, "close", 15)->behave = by_size;
    call_size(world, 1000, 60);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){1000}), "fast");
    return world;
}

TEST(a_new_shape_is_served_by_the_predicted_best_and_is_called_predicted)
{
    rig *world = trio();
    const int64_t shape[] = {1100};
    long before = world->impls[1].runs;
    call_size(world, 1100, 1);
    assert_int_equal(world->impls[1].runs, before + 1);
    assert_null(kpick_winner(world->op, shape));
    assert_int_equal(kpick_verdict_of(world->op, shape), KPICK_UNDECIDED);

    kpick_decision *made;
    assert_ok(kpick_decision_get(world->op, shape, &made));
    assert_int_equal(made->source, KPICK_SOURCE_PREDICTED);
    assert_string_equal(made->prediction, "fast");
    assert_false(made->racing);
    const kpick_impl_evidence *last = kpick_decision_impl(made, 2);
    assert_string_equal(last->name, "hopeless");
    assert_contains(last->reason, "predicted");
    assert_true(last->predicted_ns > 2e5 && last->estimate_ns == 0);
    kpick_decision_destroy(made);
    rig_close(world);
}

TEST(a_shape_that_matters_locks_in_without_the_hopeless_impl_which_has_its_turn_later)
{
    rig *world = trio();
    long hopeless_runs = world->impls[0].runs;
    call_size(world, 1100, 2000);
    assert_int_equal(world->impls[0].runs, hopeless_runs);
    kpick_decision *made;
    assert_ok(kpick_decision_get(world->op, (int64_t[]){1100}, &made));
    assert_string_equal(made->winner, "fast");
    assert_true(made->source == KPICK_SOURCE_RACED && made->verdict == KPICK_CLEAR);
    assert_int_equal(kpick_decision_impl(made, 2)->state, KPICK_STATE_UNTRIED);
    assert_contains(kpick_decision_impl(made, 2)->reason, "predicted");
    kpick_decision_destroy(made);

    world->impls[0].cost_ns = 1;
    call_size(world, 1100, 14000);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){1100}), "hopeless");
    rig_close(world);
}

TEST(exact_counts_and_tuning_race_every_impl_on_every_shape)
{
    rig *world = trio();
    long before = world->impls[0].runs;
    assert_ok(kpick_tune(world->op, (int64_t[]){1200}, NULL));
    assert_true(world->impls[0].runs > before);

    rig_set_policy(world, (kpick_policy){.warmup_trials = 1, .active_trials = 2});
    before = world->impls[0].runs;
    call_size(world, 1100, 9);
    assert_int_equal(world->impls[0].runs, before + 3);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){1100}), "fast");
    rig_close(world);
}

TEST(an_impl_that_fails_or_declines_is_not_tried_on_every_new_shape)
{
    for (int fails = 0; fails < 2; fails++) {
        rig *world = trio();
        fake_impl *broken = rig_add(world, "broken", 1);
        broken->code = fails ? 5 : KPICK_DECLINE;
        for (int64_t size = 1001; size < 4000; size++)
            assert_true(kpick_call(world->op, &size, NULL) == KPICK_OK || fails);
        assert_in_range(broken->runs, 1, 30);
        rig_close(world);
    }
}

static void with_a_cliff(fake_impl *self)
{
    rig_work(self->world,
             self->cost_ns * (double)self->shape[0] * (self->shape[0] % 67 == 1 ? 14 : 1));
}

TEST(a_cliff_is_escaped_even_among_more_shapes_than_the_op_has_records_for)
{
    rig *world = trio();
    world->impls[1].behave = with_a_cliff;
    for (int pass = 0; pass < 6; pass++)
        for (int64_t size = 2000; size < 13000; size++) {
            long runs = world->impls[1].runs;
            call_size(world, size, 1);
            assert_true(pass < 5 || size % 67 != 1 || world->impls[1].runs == runs);
        }
    rig_close(world);
}

TEST(tuning_gives_its_race_to_an_impl_that_was_only_predicted_slower)
{
    rig *world = trio();
    call_size(world, 1100, 400);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){1100}), "fast");
    world->impls[0].cost_ns = 1;
    assert_ok(kpick_tune(world->op, (int64_t[]){1100}, NULL));
    assert_string_equal(kpick_winner(world->op, (int64_t[]){1100}), "hopeless");
    rig_close(world);
}

/* ---- Memory and states --------------------------------------------------------------------- */

static long states, most_states;
static fake_device device;

typedef struct {
    int64_t size;
    double in_use_until_ns;
} kernel_state;

static int prepare(const int64_t *shape, void *user, void **state)
{
    (void)user;
    kernel_state *made = calloc(1, sizeof *made);
    assert_non_null(made);
    made->size = shape[0];
    *state = made;
    most_states = ++states > most_states ? states : most_states;
    return 0;
}

static void release(void *state, void *user)
{
    const fake_impl *self = user;
    assert_true(((kernel_state *)state)->in_use_until_ns <= self->world->now_ns);
    free(state);
    states--;
}

static int run_prepared(void *args, const kpick_launch *launch)
{
    (void)args;
    fake_impl *self = launch->user;
    kernel_state *state = launch->state;
    assert_int_equal(state->size, launch->shape[0]);
    self->shape = launch->shape;
    self->behave(self);
    self->runs++;
    state->in_use_until_ns = launch->stream ? device.busy_until_ns : 0;
    return 0;
}

static void add_prepared(rig *world, void (*behave)(fake_impl *self))
{
    states = most_states = 0;
    static const char *const names[] = {"slow", "fast", "slower"};
    for (size_t i = 0; i < 3; i++) {
        world->impls[i] =
            (fake_impl){world, .cost_ns = i == 1 ? 1e4 : 3e4 * (double)(i + 1), .behave = behave};
        assert_ok(kpick_op_add(world->op,
                               &(kpick_impl_desc){sizeof(kpick_impl_desc), names[i],
                                                  .run = run_prepared, .user = &world->impls[i],
                                                  .prepare = prepare, .release = release}));
    }
}

TEST(the_losers_of_a_live_race_are_released)
{
    rig *world = rig_open((rig_options){.rank = 1});
    add_prepared(world, by_size);
    for (int64_t size = 1; size <= 3; size++) {
        call_size(world, 100 * size, 400);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){100 * size}), "fast");
        assert_int_equal(states, size);
    }
    rig_close(world);
    assert_int_equal(states, 0);
}

TEST(records_and_states_are_bounded_and_a_late_shape_still_locks_in)
{
    rig *world = rig_open((rig_options){.rank = 1});
    add_prepared(world, by_size);
    for (int64_t size = 1000; size < 81000; size++)
        call_size(world, size, 2);
    assert_in_range(most_states, 8000, 8400);
    assert_in_range(world->op->records.recent_count + world->op->records.kept_count, 8000, 8200);
    assert_in_range(world->impls[1].runs, 159000, 160000);

    call_size(world, 100000, 400);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){100000}), "fast");
    rig_close(world);
    assert_int_equal(states, 0);
}

TEST(a_device_op_learns_from_events_without_waiting_or_releasing_a_state_in_use)
{
    rig *world = fake_device_open(&device, (rig_options){.rank = 1}, 500);
    add_prepared(world, fake_device_launch);
    for (int64_t size = 1000; size < 13000; size++) {
        call_size(world, size, 3);
        if (size % 10 == 0)
            fake_device_drain(&device);
    }
    assert_int_equal(device.waits, 0);
    assert_in_range(world->impls[1].runs, 35000, 36000);
    assert_in_range(most_states, 8000, 8400);
    fake_device_drain(&device);
    fake_device_close(&device);
    assert_int_equal(states, 0);
}

static void compiles_first(fake_impl *self)
{
    rig_work(self->world, self->runs ? self->cost_ns : 2e6);
}

TEST(a_slow_first_call_is_not_held_against_an_impl_or_counted_as_a_saving)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        rig *world = rig_open((rig_options){.rank = 1, .seed = seed});
        rig_add_default(world, "compiled", 10000)->behave = compiles_first;
        rig_add(world, "plain", 100000);
        kpick_usage used = {.struct_size = sizeof used};
        for (int64_t size = 1000; size < 11000; size++) {
            call_size(world, size, 1);
            assert_ok(kpick_op_usage(world->op, &used));
            assert_true(used.saved_ns < 1e5);
        }
        assert_true(world->impls[0].runs > 7000);
        rig_close(world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_shape_is_served_by_the_predicted_best_and_is_called_predicted),
        cmocka_unit_test(
            a_shape_that_matters_locks_in_without_the_hopeless_impl_which_has_its_turn_later),
        cmocka_unit_test(a_slow_first_call_is_not_held_against_an_impl_or_counted_as_a_saving),
        cmocka_unit_test(exact_counts_and_tuning_race_every_impl_on_every_shape),
        cmocka_unit_test(an_impl_that_fails_or_declines_is_not_tried_on_every_new_shape),
        cmocka_unit_test(a_cliff_is_escaped_even_among_more_shapes_than_the_op_has_records_for),
        cmocka_unit_test(tuning_gives_its_race_to_an_impl_that_was_only_predicted_slower),
        cmocka_unit_test(the_losers_of_a_live_race_are_released),
        cmocka_unit_test(records_and_states_are_bounded_and_a_late_shape_still_locks_in),
        cmocka_unit_test(
            a_device_op_learns_from_events_without_waiting_or_releasing_a_state_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
