/* What kpick stress reports, and what it saves. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch.h"

/* Live picks are left to the stress test itself: here only counts that always hold are checked. */
#define LIVE "stress --workers 3 --runs 10 --work 1000 --ratio 100 --json"

/* No timing can part impls a billionth apart, so kpick picks the slow one in many runs. */
#define TWINS "stress --trace traces/idle.csv --ratio 1.000000001"

static json_t *first_arch(void)
{
    return json_array_get(json_object_get(printed_json(), "archs"), 0);
}

static int count_of(const char *group, const char *name)
{
    int count = 0;
    assert_unpacks(first_arch(), "{s:{s:i}}", group, name, &count);
    return count;
}

TEST(the_json_report_has_these_fields_and_no_others)
{
    int status = run_kpick(LIVE " --load busy --load bursty:2,memory");
    assert_int_equal(status, status_for_picks(json_object_get(printed_json(), "archs")));
    int format = 0, holds = 0, number = 0, flag = 0;
    const char *text = NULL;
    double real = 0;
    json_t *settings = NULL, *arch = NULL;
    assert_unpacks(printed_json(), "{s:i, s:s, s:b, s:o, s:[o!]!}", "kpick_stress", &format,
                   "version", &text, "holds", &holds, "settings", &settings, "archs", &arch);
    assert_int_equal(format, 1);
    assert_int_equal(status, !holds);

    int bursty = 0;
    assert_unpacks(
        settings,
        "{s:i, s:i, s:f, s:{s:i, s:i, s:s!}, s:i, s:{s:i, s:i, s:i!}, s:b, s:n, s:n, s:b!}",
        "workers", &number, "runs", &number, "ratio", &real, "work", "least", &number, "most",
        &number, "unit", &text, "seed", &number, "load", "busy", &number, "bursty", &bursty,
        "memory", &number, "evidence", &flag, "trace", "clock", "host_impl", &flag);
    assert_string_equal(text, "iterations");
    assert_int_equal(bursty, 2);

    int runs = 0;
    json_int_t elapsed_ns = 0;
    json_t *policies[2] = {0};
    assert_unpacks(arch,
                   "{s:s, s:b, s:s, s:s, s:n, s:b, s:n, s:i, s:I, s:{s:i, s:i!}, s:o, s:o, s:[]!}",
                   "arch", &text, "available", &flag, "device", &text, "clock", &text,
                   "calibration", "holds", &flag, "failure", "runs", &runs, "elapsed_ns",
                   &elapsed_ns, "evidence", "checked_trials", &number, "stalled_trials", &number,
                   "kpick", &policies[0], "one_timed_call_model", &policies[1], "saved");
    assert_int_equal(runs, 10);

    int clear = 0, tie = 0, provisional = 0, wrong[2] = {0}, trials = 0;
    assert_unpacks(policies[0], "{s:{s:i, s:i, s:i!}}", "verdicts", "clear", &clear, "tie", &tie,
                   "provisional", &provisional);
    assert_int_equal(clear + tie + provisional, 10);
    json_object_del(policies[0], "verdicts");
    for (size_t i = 0; i < 2; i++)
        assert_unpacks(policies[i], "{s:i, s:f, s:i, s:{s:f, s:f, s:f!}!}", "wrong", &wrong[i],
                       "wrong_rate_upper_95", &real, "trials", &trials, "measured_ratio", "p5",
                       &real, "median", &real, "p95", &real);
    assert_int_equal(trials, 4 * 10);
    assert_int_equal(holds, wrong[0] == 0);
    assert_int_equal(await_orphans(), 0);
}

TEST(evidence_can_be_withheld)
{
    run_live_stress(LIVE " --no-evidence");
    assert_int_equal(count_of("evidence", "checked_trials"), 0);

    assert_int_equal(run_kpick("stress --trace traces/bursty.csv --runs 20 --json --no-evidence"),
                     0);
    assert_int_equal(count_of("evidence", "checked_trials"), 0);
    assert_int_equal(run_kpick("stress --trace traces/bursty.csv --runs 20 --json"), 0);
    assert_int_equal(count_of("evidence", "checked_trials"), count_of("kpick", "trials"));
}

TEST(an_absent_arch_gives_77_and_all_skips_it)
{
    assert_int_equal(run_kpick("stress --arch hip"), 77);
    assert_contains(complained, "hip is absent: ");
    assert_string_equal(printed, "");
    assert_int_equal(run_kpick("stress --arch auto"), 77);
    assert_contains(complained, "no GPU arch is present");

    int available = 1;
    const char *reason = NULL;
    assert_int_equal(run_kpick("stress --arch cuda --json"), 77);
    assert_unpacks(first_arch(), "{s:b, s:s}", "available", &available, "reason", &reason);
    assert_false(available);

    run_live_stress(LIVE " --arch all");
    assert_int_equal(json_array_size(json_object_get(printed_json(), "archs")), 4);
    assert_int_equal(count_of("one_timed_call_model", "trials"), 4 * 10);
    run_live_stress("stress --arch all --runs 1 --workers 1");
    assert_contains(printed, "\nvulkan: skipped: ");
}

TEST(a_replay_depends_on_its_seed_alone)
{
    static char first[sizeof printed];
    const char *command =
        "stress --trace traces/sixteen-workers.csv --runs 500 --work 2us..2ms --json";
    assert_int_equal(run_kpick(command), 0);
    memcpy(first, printed, sizeof first);
    int stalled_trials = count_of("evidence", "stalled_trials");
    assert_true(count_of("one_timed_call_model", "wrong") > 0);

    setenv("KPICK_FORCE", "stress:slow", 1);
    setenv("KPICK_CACHE", "cache.jsonl", 1);
    int status = run_kpick(command);
    unsetenv("KPICK_FORCE");
    unsetenv("KPICK_CACHE");
    assert_int_equal(status, 0);
    assert_string_equal(printed, first);
    assert_int_not_equal(access("cache.jsonl", F_OK), 0);

    char reseeded[200];
    snprintf(reseeded, sizeof reseeded, "%s --seed 2", command);
    assert_int_equal(run_kpick(reseeded), 0);
    assert_int_not_equal(count_of("evidence", "stalled_trials"), stalled_trials);
}

TEST(a_calm_trace_gives_the_true_ratio_in_an_aligned_table)
{
    static const char calm[] = "wall_ns,cpu_ns,work_ns\n1000000,1000000,1000000\n";
    write_file("calm.csv", calm, strlen(calm));
    assert_int_equal(run_kpick("stress --trace calm.csv --runs 100 --work 1ms --ratio 4"), 0);
    assert_contains(printed, "  policy                              kpick  one-timed-call model\n"
                             "  wrong picks                             0                     0\n"
                             "  wrong rate, 95% upper bound         2.95%                 2.95%\n"
                             "  clear verdicts                        100                     -\n");
    assert_contains(printed, "  measured ratio, 5% to 95%    4.00 to 4.00          4.00 to 4.00\n");
    assert_contains(printed, "holds: kpick never picked the slow impl in 100 runs\n");
}

static void assert_is_a_wrong_pick(const char *path)
{
    json_t *pick = json_load_file(path, 0, NULL), *rows = NULL;
    int format = 0, number = 0, work = 0, slow_first = 0, wrong = 0;
    const char *winner = NULL;
    assert_unpacks(pick, "{s:i, s:[{s:s, s:b, s:{s:i, s:i, s:b}, s:[{},{}!], s:{s:o}}!]}",
                   "kpick_evidence", &format, "decisions", "winner", &winner, "wrong_pick", &wrong,
                   "run", "number", &number, "work", &work, "slow_first", &slow_first, "impls",
                   "race", "rows", &rows);
    assert_int_equal(format, 1);
    assert_true(wrong);
    assert_string_equal(winner, "slow");
    assert_int_equal(slow_first, number % 2 == 0);
    assert_in_range(work, 20000, 80000);
    assert_true(json_array_size(rows) >= 4);
    assert_true(json_number_value(json_array_get(json_array_get(rows, 0), 1)) >= work);
    json_decref(pick);
}

TEST(the_evidence_holds_the_report_the_first_runs_and_every_wrong_pick)
{
    assert_int_equal(run_kpick(TWINS " --runs 130 --save picks --evidence all.json --json"), 1);
    json_int_t wrong = count_of("kpick", "wrong"), wrong_in_file = 0, right_in_file = 0;
    char saved[256];
    snprintf(saved, sizeof saved, "replay %s",
             json_string_value(json_array_get(json_object_get(first_arch(), "saved"), 0)));
    json_t *file = json_load_file("all.json", 0, NULL), *decisions = NULL, *report = NULL;
    assert_unpacks(file, "{s:o, s:{s:[o!]}}", "decisions", &decisions, "stress", "archs", &report);
    assert_true(json_equal(json_object_get(report, "runs"), json_object_get(first_arch(), "runs")));
    for (size_t i = 0; i < json_array_size(decisions); i++) {
        json_t *each = json_array_get(decisions, i);
        json_int_t number = 0;
        int is_wrong = 0;
        assert_unpacks(each, "{s:b, s:{s:I}}", "wrong_pick", &is_wrong, "run", "number", &number);
        assert_true(i < 100 ? number == (json_int_t)i : is_wrong);
        ++*(is_wrong ? &wrong_in_file : &right_in_file);
    }
    json_decref(file);
    assert_int_equal(wrong_in_file, wrong);
    assert_in_range(wrong_in_file + right_in_file, 101, 129);
    assert_int_equal(run_kpick("replay all.json"), 0);
    assert_int_equal(run_kpick(saved), 0);
    assert_contains(printed, "holds: 1 the same, 0 different");
}

TEST(wrong_picks_fail_the_test_and_the_first_twenty_are_saved)
{
    assert_int_equal(run_kpick(TWINS " --runs 100 --work 20us..80us --save picks --json"), 1);
    assert_in_range(count_of("kpick", "wrong"), 21, 99);
    assert_true(json_is_false(json_object_get(printed_json(), "holds")));
    json_t *saved = json_object_get(first_arch(), "saved");
    assert_int_equal(json_array_size(saved), 20);
    for (size_t i = 0; i < 20; i++) {
        const char *path = json_string_value(json_array_get(saved, i));
        assert_memory_equal(path, "picks/", strlen("picks/"));
        assert_is_a_wrong_pick(path);
    }
}

TEST(saved_picks_are_named_and_never_replaced)
{
    assert_int_equal(run_kpick(TWINS " --runs 20"), 1);
    assert_contains(printed, "fails: kpick picked the slow impl in ");
    assert_contains(printed, getenv("TMPDIR"));
    assert_contains(printed, "-1.json\n");
    assert_int_equal(run_kpick(TWINS " --runs 20"), 1);
    assert_contains(printed, "-2.json\n");

    setenv("TMPDIR", "missing", 1);
    assert_int_equal(run_kpick(TWINS " --runs 20"), 1);
    assert_contains(complained, "cannot save missing/kpick-wrong-cpu-run");
}

TEST(the_applications_shape_log_is_left_alone)
{
    setenv("KPICK_SHAPE_LOG", "shapes.csv", 1);
    int status = run_kpick("stress --trace traces/idle.csv --runs 2");
    unsetenv("KPICK_SHAPE_LOG");
    assert_int_equal(status, 0);
    assert_int_not_equal(access("shapes.csv", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(the_json_report_has_these_fields_and_no_others),
        cli_test(evidence_can_be_withheld),
        cli_test(an_absent_arch_gives_77_and_all_skips_it),
        cli_test(a_replay_depends_on_its_seed_alone),
        cli_test(a_calm_trace_gives_the_true_ratio_in_an_aligned_table),
        cli_test(the_evidence_holds_the_report_the_first_runs_and_every_wrong_pick),
        cli_test(wrong_picks_fail_the_test_and_the_first_twenty_are_saved),
        cli_test(saved_picks_are_named_and_never_replaced),
        cli_test(the_applications_shape_log_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
