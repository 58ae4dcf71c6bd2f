/* Searches that outlive their process. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kpick/suite.h>

#include "cache/scratch.h"
#include "space/kernel.h"

static kernel k;

static rig *start(uint64_t max_points, uint32_t flags)
{
    return kernel_open(&k, (rig_options){.cache_path = CACHE, .flags = flags}, max_points);
}

static void search_once(uint64_t max_points)
{
    rig *world = start(max_points, 0);
    kernel_tune(&k, 5);
    rig_close(world);
}

TEST(a_warm_start_builds_the_winner_alone)
{
    search_once(60);
    for (int mode = 0; mode < 3; mode++) {
        rig *world = start(60, mode == 2 ? KPICK_CONTEXT_FROZEN : 0);
        assert_true(kernel_regret(&k, 5) == 1);
        if (mode == 1)
            kernel_tune(&k, 5);
        assert_int_equal(k.runs, 0);
        kernel_call(&k, 5, 20000);
        assert_int_equal(k.prepares, 1);
        kernel_call(&k, 21, 1);
        assert_true(k.distinct == 1 && world->warnings == 0);
        rig_close(world);
    }
}

TEST(the_winner_goes_by_its_values_and_more_values_or_another_version_search_again)
{
    search_once(60);
    char *text = strdup(read_text(CACHE));
    for (int change = 0; change < 3; change++) {
        write_text(CACHE, text);
        rig *world = rig_open((rig_options){.rank = 1, .cache_path = CACHE});
        kpick_space_desc desc = kernel_describe(&k, world, 60);
        k.parameters[2].values = (int64_t[]){7, 6, 5, 4, 3, 2, 1, 0};
        k.parameters[2].count -= change == 1;
        desc.version = change == 2 ? "2" : "1";
        assert_ok(kpick_op_add_space(world->op, &desc));
        kernel_tune(&k, 5);
        assert_true(kernel_regret(&k, 5) == 1);
        assert_in_range(k.distinct, change ? 60 : 1, change ? 60 : 1);
        assert_true(change == 2 || kernel_cost_ns(k.first_built, (int64_t[]){5}) == KERNEL_BEST_NS);
        rig_close(world);
    }
    free(text);
}

static int die_at_point_26(kernel *self, const int64_t *point)
{
    (void)point;
    if (self->distinct == 26)
        _exit(7);
    return 0;
}

static void search_and_die(int unused)
{
    (void)unused;
    rig *world = start(60, 0);
    k.on_prepare = die_at_point_26;
    kpick_tune(world->op, (int64_t[]){5}, NULL);
}

TEST(an_interrupted_search_resumes_and_so_does_one_with_a_larger_budget)
{
    assert_int_equal(wait_for(start_child(search_and_die, 0)), 7);
    rig *world = start(60, 0);
    kernel_call(&k, 5, 1);
    assert_true(k.prepares == 1 && kernel_cost_ns(k.last_run, (int64_t[]){5}) < 2 * KERNEL_BEST_NS);
    kernel_tune(&k, 5);
    assert_in_range(k.distinct, 35, 40);
    assert_true(kernel_regret(&k, 5) == 1);
    rig_close(world);
    search_once(70);
    assert_in_range(k.distinct, 10, 15);
}

static bool stop_at_point_21(const kpick_progress *progress, void *user)
{
    (void)user;
    return progress->point < 21;
}

TEST(a_cancelled_search_resumes_with_no_cache)
{
    rig *world = kernel_open(&k, (rig_options){0}, 60);
    kpick_suite *suite;
    assert_ok(kpick_suite_create(&suite));
    assert_ok(
        kpick_suite_add_op(suite, &(kpick_suite_op){sizeof(kpick_suite_op), .op = world->op}));
    assert_ok(kpick_suite_add_case(
        suite, &(kpick_case){sizeof(kpick_case), world->op, .shape = (int64_t[]){5}}));
    kpick_tune_options options = {sizeof options, .progress = stop_at_point_21};
    assert_int_equal(kpick_suite_tune(suite, &options, NULL), KPICK_ERROR_CANCELLED);
    assert_int_equal(k.prepares, 20);
    assert_ok(kpick_suite_tune(suite, NULL, NULL));
    assert_true(k.distinct == 60 && kernel_regret(&k, 5) == 1 && k.states == 1);
    kpick_suite_destroy(suite);
    rig_close(world);
}

TEST(an_export_carries_the_search_to_a_running_program)
{
    static kernel other;
    rig *world = kernel_open(&k, (rig_options){0}, 60);
    rig *receiver = kernel_open(&other, (rig_options){0}, 60);
    kernel_call(&other, 5, 10);
    kernel_tune(&k, 5);
    char *text;
    size_t size;
    assert_ok(kpick_cache_export(world->context, &text, &size));
    assert_ok(kpick_cache_import(receiver->context, text, size));
    free(text);
    kernel_tune(&other, 5);
    assert_true(other.prepares == 2 && other.runs == 10 && kernel_regret(&other, 5) == 1);
    rig_close(receiver);
    rig_close(world);
}

static int wrong_at_best(kernel *self, const int64_t *point, float *result)
{
    (void)self;
    *result = point[0] == 5 && point[1] == 11 ? 2 : 1;
    return 0;
}

TEST(finalists_that_a_later_check_rejects_make_way_and_never_run_again)
{
    for (int life = 0; life < 3; life++) {
        rig *world = start(60, 0);
        if (life == 1)
            kernel_add_check(world);
        k.on_run = wrong_at_best;
        kernel_tune(&k, 5);
        assert_in_range(100 * kernel_regret(&k, 5), life ? 109 : 100, life ? 116 : 100);
        for (int64_t size = 5; life == 2 && size < 100; size += 16)
            kernel_call(&k, size, 500);
        assert_true(life < 2 || !(k.was_built[5][11][2][0] || k.was_built[5][11][2][1]));
        rig_close(world);
    }
}

static int fail_after_three(kernel *self, const int64_t *point)
{
    (void)point;
    return self->prepares > 3;
}

TEST(a_search_is_put_off_when_its_compiler_goes)
{
    rig *world = start(60, 0);
    k.on_prepare = fail_after_three;
    kernel_tune(&k, 5);
    assert_contains(world->log, "is put off");
    assert_in_range(k.prepares, 4, 15);
    rig_close(world);
    world = start(60, 0);
    kernel_tune(&k, 5);
    assert_true(kernel_regret(&k, 5) == 1);
    rig_close(world);
}

static int end_process(kernel *self, const int64_t *point)
{
    (void)self;
    if (point[1] == 4)
        _exit(1);
    return 0;
}

TEST(a_point_that_ends_its_process_is_passed_over_in_the_end)
{
    int status = 1, deaths = -1;
    for (; status != 0 && deaths < 30; deaths++) {
        pid_t child = fork();
        if (child == 0) {
            start(40, 0);
            k.on_prepare = end_process;
            _exit(kpick_tune(k.world->op, (int64_t[]){5}, NULL) != KPICK_OK);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
    }
    assert_int_equal(status, 0);
    assert_true(deaths > 0);
    assert_contains(read_text(CACHE), "\"crashed\"");
}

TEST(an_excluded_finalist_is_back_after_a_rerace)
{
    const int64_t shape[] = {5};
    rig *world = start(60, 0);
    kernel_tune(&k, 5);
    for (int i = 0; i < 2 && kernel_regret(&k, 5) == 1; i++) {
        assert_ok(kpick_exclude(world->op, shape, kpick_winner(world->op, shape), NULL));
        kernel_tune(&k, 5);
    }
    assert_true(kernel_regret(&k, 5) > 1);
    rig_close(world);
    world = start(60, 0);
    assert_ok(kpick_rerace(world->op, shape));
    kernel_tune(&k, 5);
    assert_true(kernel_regret(&k, 5) == 1);
    rig_close(world);
}

TEST(a_stored_search_opens_and_a_damaged_one_is_named)
{
    rig *world = start(2, 0);
    kernel_tune(&k, 5);
    rig_close(world);
    /* The first line is from before any point. */
    char *line = strdup(strchr(read_text(CACHE), '\n') + 1);
    static const char *const damages[][2] = {{"\"timed\"", "\"tuned\""},
                                             {"\"finalists\":[", "\"finalists\":9"},
                                             {"\"parameters\"", "\"parimeters\""},
                                             {"\"a\",", "1.5,"}};
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        char *copy = strndup(line, strcspn(line, "\n"));
        memcpy(strstr(copy, damages[i][0]), damages[i][1], strlen(damages[i][1]));
        write_text(CACHE, copy);
        free(copy);
        world = start(2, 0);
        assert_contains(world->log, "1 damaged");
        rig_close(world);
    }
    free(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_warm_start_builds_the_winner_alone),
        scratch_test(the_winner_goes_by_its_values_and_more_values_or_another_version_search_again),
        scratch_test(an_interrupted_search_resumes_and_so_does_one_with_a_larger_budget),
        scratch_test(a_cancelled_search_resumes_with_no_cache),
        scratch_test(an_export_carries_the_search_to_a_running_program),
        scratch_test(finalists_that_a_later_check_rejects_make_way_and_never_run_again),
        scratch_test(a_search_is_put_off_when_its_compiler_goes),
        scratch_test(a_point_that_ends_its_process_is_passed_over_in_the_end),
        scratch_test(an_excluded_finalist_is_back_after_a_rerace),
        scratch_test(a_stored_search_opens_and_a_damaged_one_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
