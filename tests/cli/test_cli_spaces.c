/* The commands, on a plugin that has a space. */
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/launch.h"

#define TUNE "tune --plugin libspace.so --cache cache.jsonl"

static void set_up(void)
{
    unsetenv("KPICK_TEST_FAULT");
    unsetenv("PMI_RANK");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    link_built("tests/cli/libspace_plugin.so", "libspace.so");
}

static int take_builds(void)
{
    int count = 0;
    for (const char *at = read_file("builds"); *at; at++)
        count += *at == '\n';
    unlink("builds");
    return count;
}

TEST(a_search_outlasts_points_that_crash_or_hang_and_is_not_repeated)
{
    set_up();
    setenv("KPICK_TEST_FAULT", "hang", 1);
    assert_int_equal(run_kpick(TUNE " --shape 1 --timeout 500ms --json --evidence run.json"), 0);
    assert_int_equal(await_orphans(), 0);
    json_t *entry = json_array_get(json_object_get(printed_json(), "cases"), 0), *lost, *faults;
    int points, ruled_out;
    assert_unpacks(entry, "{s:[{s:i, s:i}], s:o, s:o}", "searches", "points", &points, "ruled_out",
                   &ruled_out, "lost_points", &lost, "faults", &faults);
    assert_true(points == 24 && ruled_out == 13);
    assert_true(json_array_size(lost) == 5 && json_array_size(faults) == 0);
    assert_contains(text_of(entry, "winner"), "s/a=5/<b>=");
    assert_in_range(take_builds(), 24, 28);

    assert_int_equal(run_kpick(TUNE " --shape 1"), 0);
    assert_contains(printed, "points tried");
    assert_contains(printed, "; 0 trials");
    assert_int_equal(take_builds(), 1);

    assert_int_equal(run_kpick("explain run.json"), 0);
    assert_contains(printed, "search of \"s\": 24 points");
    assert_contains(printed, "4 failed, 5 crashed or hung, 4 wrong");
    assert_int_equal(run_kpick("explain run.json --json"), 0);
    const char *name;
    double share;
    json_t *steps;
    assert_unpacks(printed_json(), "{s:[{s:[{s:[{s:s, s:F}], s:o}]}]}", "decisions", "searches",
                   "parameters", "name", &name, "share", &share, "best_ns", &steps);
    assert_true(strcmp(name, "a") == 0 && share > 0.7 && json_array_size(steps) > 0);
    assert_int_equal(run_kpick("replay run.json"), 0);
    assert_int_equal(run_kpick("report run.json --output page.html"), 0);

    assert_int_equal(run_kpick("cache list --cache cache.jsonl"), 0);
    assert_contains(printed, "and 1 search\n");
    assert_int_equal(run_kpick("cache prune --op fill --cache cache.jsonl"), 0);
    assert_string_equal(read_file("cache.jsonl"), "");
}

TEST(ranks_share_the_cases_out_and_pool_them_in_the_cache)
{
    set_up();
    setenv("PMI_SIZE", "3", 1);
    for (int rank = 0; rank < 3; rank++) {
        setenv("PMI_RANK", (char[]){(char)('0' + rank), 0}, 1);
        assert_int_equal(run_kpick(TUNE " --json --evidence run.json"), 0);
        assert_int_equal(json_array_size(json_object_get(printed_json(), "cases")), rank ? 1 : 2);
    }
    assert_true(access("run.json.2", R_OK) == 0 && access("run.json", F_OK) != 0);
    /* A rank with no case must not make the launcher end the others. */
    assert_int_equal(run_kpick(TUNE " --shape 1 --evidence run.json"), 0);
    assert_contains(printed, "rank:   2 of 3");
    unsetenv("PMI_RANK");
    take_builds();
    assert_int_equal(run_kpick(TUNE), 0);
    assert_contains(printed, "; 0 trials");
    assert_int_equal(take_builds(), 4);
}

TEST(compare_takes_a_point_and_check_tries_one_for_each_case)
{
    set_up();
    assert_int_equal(run_kpick("compare fill s/a=2/<b>=1 reference --shape 1 --plugin libspace.so"),
                     1);
    assert_contains(printed, "is rejected");
    take_builds();
    assert_int_equal(run_kpick("check --plugin libspace.so --arch cpu"), 0);
    assert_int_equal(take_builds(), 4);
    setenv("KPICK_TEST_ALL_WRONG", "1", 1);
    assert_int_equal(run_kpick("check --plugin libspace.so --arch cpu"), 1);
    assert_contains(printed, "s/a=");
    unsetenv("KPICK_TEST_ALL_WRONG");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(a_search_outlasts_points_that_crash_or_hang_and_is_not_repeated),
        cli_test(ranks_share_the_cases_out_and_pool_them_in_the_cache),
        cli_test(compare_takes_a_point_and_check_tries_one_for_each_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
