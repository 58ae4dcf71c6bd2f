/* The commands on the simulated CUDA and HIP drivers, whose events follow a virtual clock. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/launch.h"

static const char *const ARCHS[] = {"cuda", "hip"};

static int run_with_fault(const char *fault, const char *arguments, const char *arch)
{
    need_kernels("cuda");
    need_kernels("hip");
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s/tests/cli/kpick-simulated", build_folder);
    use_program(text);
    setenv("KPICK_TEST_FAULT", fault, 1);
    snprintf(text, sizeof text, "%s --json --arch %s", arguments, arch ? arch : "");
    int status = run_kpick(arch ? text : arguments);
    assert_int_equal(await_orphans(), 0);
    return status;
}

static json_t *arch_report(const char *arch)
{
    return find_by(json_object_get(printed_json(), "archs"), "arch", arch);
}

static json_t *finding_of(const char *arch, const char *check, const char *subject)
{
    json_t *checks = json_object_get(arch_report(arch), "checks");
    return find_by(json_object_get(find_by(checks, "check", check), "findings"), "subject",
                   subject);
}

static void assert_finding(json_t *finding, const char *result, const char *message)
{
    assert_contains(text_of(finding, "message"), message);
    assert_string_equal(text_of(finding, "result"), result);
}

TEST(every_device_is_listed_with_its_clocks)
{
    assert_int_equal(run_with_fault("", "devices --json", NULL), 0);
    json_t *list = printed_json();
    assert_int_equal(json_array_size(list), 6);
    for (size_t i = 2; i < 6; i++) {
        const char *arch = NULL, *text = NULL, *clock = NULL;
        int available = 0, index = 0, software = 0;
        double resolution_ns = 0;
        assert_unpacks(json_array_get(list, i), "{s:s, s:b, s:i, s:s, s:s, s:b, s:[s, s!], s:f!}",
                       "arch", &arch, "available", &available, "index", &index, "name", &text,
                       "identity", &text, "software", &software, "clocks", &clock, &text,
                       "event_resolution_ns", &resolution_ns);
        assert_string_equal(arch, ARCHS[i / 4]);
        assert_int_equal(index, i % 2);
        assert_string_equal(clock, "events");
        assert_true(available && resolution_ns > 0);
    }
}

static double median_ratio(const char *arch)
{
    double ratio = 0;
    assert_string_equal(text_of(arch_report(arch), "clock"), "events");
    assert_unpacks(arch_report(arch), "{s:{s:{s:f}}}", "kpick", "measured_ratio", "median", &ratio);
    return ratio;
}

TEST(iterations_are_taken_as_given_and_a_duration_gives_the_true_ratio)
{
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++) {
        /* 12 us against 1002 us, and up to a launch more. */
        assert_int_equal(run_with_fault("", "stress --runs 8 --work 100 --ratio 100", ARCHS[i]), 0);
        assert_in_range((int)median_ratio(ARCHS[i]), 50, 84);

        assert_int_equal(run_with_fault("", "stress --runs 8 --work 100us", ARCHS[i]), 0);
        assert_in_range((int)(10 * median_ratio(ARCHS[i])), 95, 108);
    }
}

TEST(the_wall_clock_can_be_asked_for_and_a_host_impl_brings_it)
{
    int status = run_with_fault("", "stress --runs 2 --workers 1 --work 1 --clock wall", "cuda");
    assert_int_equal(status, status_for_picks(json_object_get(printed_json(), "archs")));
    assert_string_equal(text_of(arch_report("cuda"), "clock"), "synchronised wall");

    setenv("KPICK_SIMULATED_CLOCK", "real", 1);
    status = run_with_fault("", "stress --runs 4 --workers 1 --host-impl", "hip");
    unsetenv("KPICK_SIMULATED_CLOCK");
    assert_int_equal(status, status_for_picks(json_object_get(printed_json(), "archs")));
    assert_string_equal(text_of(arch_report("hip"), "clock"), "synchronised wall");
}

TEST(a_device_is_chosen_by_index_or_by_auto)
{
    assert_int_equal(run_with_fault("", "stress --runs 1 --work 100", "auto"), 0);
    assert_unpacks(arch_report("cuda"), "{s:n}", "failure");
    assert_int_equal(run_with_fault("", "stress --runs 1 --work 100", "hip:1"), 0);
    assert_int_equal(run_with_fault("", "stress --runs 1 --work 100", "hip:2"), 77);
    assert_contains(complained, "there is no hip:2");
}

TEST(a_faulty_device_fails_the_stress_test)
{
    static const char *const cases[][3] = {
        {"short loop", "stress", "of the spin kernel gave"},
        {"inverted times", "stress", "calibrating cuda:0: time hardly grows with work"},
        {"frozen driver", "stress --timeout 200ms", "had not finished after 200 ms"},
        {"hang", "stress --work 100 --workers 1 --timeout 200ms", "worker 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(run_with_fault(cases[i][0], cases[i][1], "cuda"), 1);
        assert_contains(text_of(arch_report("cuda"), "failure"), cases[i][2]);
    }
}

TEST(wrong_kernels_fail_and_say_how)
{
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++) {
        assert_int_equal(run_with_fault("", "gpu-check --only kernels", ARCHS[i]), 1);
        assert_finding(finding_of(ARCHS[i], "kernels", "saxpy:vector_128"), "passed", "5 of 5");
        assert_finding(finding_of(ARCHS[i], "kernels", "sgemm:reference"), "failed",
                       "at {1, 1, 1}: 1 floats are wrong, of which 1 were not written");
    }
    assert_int_equal(run_with_fault("overrun", "gpu-check --only kernels", "hip"), 1);
    assert_finding(finding_of("hip", "kernels", "saxpy:reference"), "failed",
                   "1 lie outside the output; float 1 is");
    assert_int_equal(run_with_fault("sticky error", "gpu-check --only kernels", "cuda"), 1);
    json_t *finding = finding_of("cuda", "kernels", "cut short");
    assert_finding(finding, "failed", "running saxpy:reference at {1}: ");
    assert_finding(finding, "failed", "is lost");
}

TEST(graphs_are_replayed_and_checked)
{
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++) {
        assert_int_equal(run_with_fault("", "gpu-check --only capture", ARCHS[i]), 0);
        assert_finding(finding_of(ARCHS[i], "capture", "during a race"), "passed", "no trial");
        assert_finding(finding_of(ARCHS[i], "capture", "after a decision"), "passed", "no trial");
    }
    assert_int_equal(run_with_fault("lost node", "gpu-check --only capture", "cuda"), 1);
    assert_finding(finding_of("cuda", "capture", "cut short"), "failed",
                   "replay 1: saxpy should have run 8 times, but y[0] counts 7");
}

static void assert_passes(const char *check, const char *arch, size_t findings)
{
    char arguments[64];
    snprintf(arguments, sizeof arguments, "gpu-check --only %s", check);
    assert_int_equal(run_with_fault("", arguments, arch), 0);
    json_t *report = json_array_get(json_object_get(arch_report(arch), "checks"), 0);
    assert_int_equal(json_array_size(json_object_get(report, "findings")), findings);
}

TEST(two_streams_the_flush_and_a_space_are_checked)
{
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++) {
        assert_passes("streams", ARCHS[i], 2 + i);
        assert_passes("flush", ARCHS[i], 1);
        assert_passes("space", ARCHS[i], 1);
    }
    assert_int_equal(run_with_fault("broken capture", "gpu-check --only streams", "hip"), 1);
    assert_finding(finding_of("hip", "streams", "cut short"), "failed",
                   "hipStreamEndCapture gave 901");
    assert_int_equal(run_with_fault("hidden cache", "gpu-check --only flush", "hip"), 1);
    assert_finding(finding_of("hip", "flush", "saxpy of 16 MiB"), "failed", "after a flush");
    assert_int_equal(run_with_fault("short kernels inverted", "gpu-check --only space", "cuda"), 1);
}

TEST(short_kernels_are_raced)
{
    assert_passes("short", "hip", 7);
    assert_int_equal(run_with_fault("short kernels inverted", "gpu-check --only short", "cuda"), 1);
    assert_finding(finding_of("cuda", "short", "host work, live"), "failed", "20 wrong");
}

TEST(a_whole_run_is_timed_beside_an_oracle)
{
    int status = run_with_fault("", "gpu-check --only program", "cuda");
    /* It takes real time, so it may fail. */
    json_t *run = finding_of("cuda", "program", "from cold");
    double cold_ns = 0, bare_ns = 0, oracle_ns = 0;
    assert_unpacks(run, "{s:f, s:f, s:f}", "cold_ns", &cold_ns, "bare_ns", &bare_ns, "oracle_ns",
                   &oracle_ns);
    assert_int_equal(status, cold_ns > 1.25 * bare_ns);
}

TEST(a_device_in_exclusive_process_mode_gets_one_worker)
{
    setenv("KPICK_SIMULATED_EXCLUSIVE", "lock", 1);
    int status = run_with_fault("", "gpu-check --only stress --runs 4", "cuda");
    unsetenv("KPICK_SIMULATED_EXCLUSIVE");
    assert_in_range(status, 0, 1);
    assert_finding(finding_of("cuda", "stress", "true 10x, events"), "passed", "0 wrong in 4 runs");
    int workers = 0;
    assert_unpacks(arch_report("cuda"), "{s:[{s:[{s:{s:i}}]}]}", "checks", "stress", "settings",
                   "workers", &workers);
    assert_int_equal(workers, 1);
}

TEST(a_crash_costs_only_its_arch)
{
    assert_int_equal(run_with_fault("cuda crash", "gpu-check --only capture", "all"), 1);
    json_t *finding = finding_of("cuda", "capture", "cut short");
    assert_finding(finding, "failed", "during a race");
    assert_finding(finding, "failed", "signal 9 (Killed); it printed: simulated memory fault");
    assert_string_equal(text_of(arch_report("vulkan"), "result"), "skipped");
    assert_string_equal(text_of(arch_report("hip"), "result"), "passed");
}

TEST(events_that_do_not_follow_the_wall_clock_fail)
{
    assert_int_equal(run_with_fault("inverted times", "gpu-check --only clocks", "cuda"), 1);
    assert_finding(finding_of("cuda", "clocks", "1000000 iterations"), "failed", ": the events ");
}

TEST(launches_are_timed_only_once_the_fast_impl_is_locked_in)
{
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++) {
        int status = run_with_fault("", "gpu-check --only overhead", ARCHS[i]);
        /* The launches take real time, so this finding alone may fail. */
        json_t *launch = finding_of(ARCHS[i], "overhead", "one launch");
        assert_contains(text_of(launch, "message"), "bare");
        assert_int_equal(status, strcmp(text_of(launch, "result"), "failed") == 0);
    }
    assert_int_equal(run_with_fault("inverted times", "gpu-check --only overhead", "hip"), 1);
    assert_finding(finding_of("hip", "overhead", "cut short"), "failed", "ended with \"slow\"");
}

TEST(wrong_picks_fail_the_check_and_their_samples_are_in_the_result)
{
    assert_int_equal(run_with_fault("inverted times", "gpu-check --only stress --runs 1", "cuda"),
                     1);
    assert_finding(finding_of("cuda", "stress", "100 to 10,000, events"), "failed",
                   "1 wrong in 1 runs");
    json_t *samples = NULL;
    assert_unpacks(arch_report("cuda"), "{s:[{s:[{s:[{s:[{s:{s:o}}]}]}]}]}", "checks", "stress",
                   "wrong_picks", "decisions", "race", "rows", &samples);
    assert_true(json_array_size(samples) >= 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(every_device_is_listed_with_its_clocks),
        cli_test(iterations_are_taken_as_given_and_a_duration_gives_the_true_ratio),
        cli_test(the_wall_clock_can_be_asked_for_and_a_host_impl_brings_it),
        cli_test(a_device_is_chosen_by_index_or_by_auto),
        cli_test(a_faulty_device_fails_the_stress_test),
        cli_test(wrong_kernels_fail_and_say_how),
        cli_test(graphs_are_replayed_and_checked),
        cli_test(two_streams_the_flush_and_a_space_are_checked),
        cli_test(short_kernels_are_raced),
        cli_test(a_whole_run_is_timed_beside_an_oracle),
        cli_test(a_device_in_exclusive_process_mode_gets_one_worker),
        cli_test(a_crash_costs_only_its_arch),
        cli_test(events_that_do_not_follow_the_wall_clock_fail),
        cli_test(launches_are_timed_only_once_the_fast_impl_is_locked_in),
        cli_test(wrong_picks_fail_the_check_and_their_samples_are_in_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
