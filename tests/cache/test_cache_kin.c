/* Entries that were made under other conditions than a program's own. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cache/scratch.h"
#include "support/rig.h"

static float result;

static void right(fake_impl *self)
{
    result = 1;
    rig_work(self->world, self->cost_ns * (double)self->shape[0]);
}

static void wrong(fake_impl *self)
{
    right(self);
    result = 2;
}

static bool describe(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)args, (void)shape, (void)user;
    *out = (kpick_output){&result, .columns = 1};
    return index == 0;
}

static rig *start(bool is_checked, uint32_t flags)
{
    rig *world = rig_open((rig_options){.rank = 1, .cache_path = CACHE, .flags = flags});
    rig_add(world, "reference", 9000)->behave = right;
    rig_add(world, "good", 3000)->behave = right;
    rig_add(world, "third", 1000)->behave = is_checked ? wrong : right;
    if (is_checked)
        assert_ok(kpick_op_set_check(
            world->op, &(kpick_check){sizeof(kpick_check), "reference", .output = describe}));
    return world;
}

static void tune_offline(bool is_checked)
{
    rig *world = start(is_checked, 0);
    assert_ok(kpick_tune(world->op, (int64_t[]){8}, NULL));
    rig_close(world);
}

static void call_size(rig *world, int64_t size, int calls)
{
    for (int i = 0; i < calls; i++)
        assert_ok(kpick_call(world->op, &size, NULL));
}

static kpick_source source_of(rig *world, int64_t size)
{
    kpick_decision *made;
    assert_ok(kpick_decision_get(world->op, &size, &made));
    kpick_source source = made->source;
    kpick_decision_destroy(made);
    return source;
}

TEST(checked_tuning_serves_an_unchecked_program_and_a_wrong_impl_never_runs)
{
    tune_offline(true);
    for (int life = 0; life < 2; life++) {
        rig *world = start(false, 0);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){8}), "good");
        assert_int_equal(source_of(world, 8), KPICK_SOURCE_CACHED);
        assert_null(kpick_winner(world->op, (int64_t[]){7}));
        assert_int_equal(kpick_op_shape_count(world->op), 0);
        call_size(world, 8, 100);
        call_size(world, 11, 1);
        assert_int_equal(world->impls[1].runs, 101);

        assert_ok(kpick_rerace(world->op, (int64_t[]){8}));
        for (int64_t size = 8; size < 600; size++)
            call_size(world, size, size < 10 ? 9000 : 1);
        assert_ok(kpick_tune(world->op, (int64_t[]){700}, NULL));
        assert_int_equal(world->impls[2].runs, 0);
        rig_close(world);
    }
}

TEST(unchecked_tuning_clears_nothing_for_a_checked_program)
{
    tune_offline(false);
    rig *world = start(true, 0);
    for (int i = 0; i < 400; i++) {
        call_size(world, 8, 1);
        assert_true(result == 1);
    }
    assert_string_equal(kpick_winner(world->op, (int64_t[]){8}), "good");
    rig_close(world);
}

/* Changes the character that lies `offset` from the end of `mark`. */
static void alter_cache(const char *mark, int offset)
{
    char *text = strdup(read_text(CACHE)), *at = strstr(text, mark);
    assert_non_null(at);
    at += (int)strlen(mark) + offset;
    *at = *at == '7' ? '8' : '7';
    write_text(CACHE, text);
    free(text);
}

TEST(after_a_rebuild_or_a_change_of_cores_a_decision_is_a_guess_to_confirm)
{
    for (int change = 0; change < 2; change++) {
        write_text(CACHE, "");
        tune_offline(false);
        alter_cache(change ? " core" : "\"build\":\"", change ? -6 : 9);
        rig *world = start(false, KPICK_CONTEXT_FROZEN);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){8}), "third");
        rig_close(world);

        world = start(false, 0);
        world->impls[0].cost_ns = 100;
        call_size(world, 8, 3);
        assert_int_equal(world->impls[2].runs, 3);
        call_size(world, 8, 60);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){8}), "reference");
        assert_int_equal(world->warnings, 1);
        assert_contains(world->log, change ? "usable cores" : "rebuilt");
        rig_close(world);
    }
}

TEST(the_same_impls_in_another_object_keep_their_decisions)
{
    tune_offline(false);
    alter_cache("\"build\":\"", 0);
    alter_cache("\"build\":\"", 9);
    rig *world = start(false, 0);
    assert_int_equal(source_of(world, 8), KPICK_SOURCE_CACHED);
    rig_close(world);
}

TEST(a_failure_does_not_outlive_its_process_but_an_exclusion_does)
{
    for (int excludes = 0; excludes < 2; excludes++) {
        write_text(CACHE, "");
        rig *world = start(false, 0);
        world->impls[2].code = excludes ? 0 : ENOMEM;
        if (excludes)
            assert_ok(kpick_exclude(world->op, (int64_t[]){8}, "third", NULL));
        assert_ok(kpick_tune(world->op, (int64_t[]){8}, NULL));
        rig_close(world);
        world = start(false, 0);
        assert_ok(kpick_tune(world->op, (int64_t[]){8}, NULL));
        assert_int_equal(source_of(world, 8), excludes ? KPICK_SOURCE_CACHED : KPICK_SOURCE_RACED);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){8}), excludes ? "good" : "third");
        rig_close(world);
    }
}

TEST(a_rejection_outlives_a_race_that_never_finished)
{
    rig *world = start(true, 0);
    call_size(world, 8, 4);
    assert_null(kpick_winner(world->op, (int64_t[]){8}));
    rig_close(world);
    world = start(false, 0);
    call_size(world, 8, 3000);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){8}), "good");
    assert_int_equal(world->impls[2].runs, 0);
    rig_close(world);
}

TEST(a_pass_in_an_earlier_build_does_not_clear_a_wrong_impl)
{
    rig *world = start(true, 0);
    world->impls[2].behave = right;
    assert_ok(kpick_tune(world->op, (int64_t[]){16}, NULL));
    rig_close(world);
    alter_cache("\"build\":\"", 9);
    tune_offline(true);
    world = start(false, 0);
    call_size(world, 16, 3000);
    assert_int_equal(world->impls[2].runs, 0);
    rig_close(world);
}

TEST(a_running_program_takes_what_a_sibling_adds)
{
    rig *world = start(false, 0), *sibling = start(false, 0);
    call_size(world, 100, 60);
    call_size(world, 200, 2);
    for (int64_t size = 200; size <= 400; size += 100)
        assert_ok(kpick_tune(sibling->op, &size, NULL));
    call_size(world, 200, 20);
    call_size(world, 300, 2);
    long runs = world->runs;
    assert_ok(kpick_tune(world->op, (int64_t[]){400}, NULL));
    assert_int_equal(world->runs, runs);
    for (int64_t size = 200; size <= 400; size += 100)
        assert_int_equal(source_of(world, size), KPICK_SOURCE_CACHED);
    rig_close(world);
    rig_close(sibling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(checked_tuning_serves_an_unchecked_program_and_a_wrong_impl_never_runs),
        scratch_test(unchecked_tuning_clears_nothing_for_a_checked_program),
        scratch_test(after_a_rebuild_or_a_change_of_cores_a_decision_is_a_guess_to_confirm),
        scratch_test(the_same_impls_in_another_object_keep_their_decisions),
        scratch_test(a_failure_does_not_outlive_its_process_but_an_exclusion_does),
        scratch_test(a_rejection_outlives_a_race_that_never_finished),
        scratch_test(a_pass_in_an_earlier_build_does_not_clear_a_wrong_impl),
        scratch_test(a_running_program_takes_what_a_sibling_adds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
