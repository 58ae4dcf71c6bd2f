/* kpick compare and kpick calibrate. No assertion hangs on a real time. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch.h"
#include "support/monotonic.h"

#define FILL "compare fill --plugin plugin.so "

static int run_plugin(const char *fault, const char *arguments)
{
    if (access("plugin.so", F_OK) != 0)
        link_built("tests/cli/libfaulty_plugin.so", "plugin.so");
    setenv("KPICK_TEST_FAULT", fault, 1);
    return run_kpick(arguments);
}

static void use_simulated_drivers(void)
{
    link_built("tests/drivers/simulated", "drivers");
    setenv("LD_LIBRARY_PATH", "drivers", 1);
}

TEST(the_answer_is_the_exit_status)
{
    use_simulated_drivers();
    assert_int_equal(run_plugin("", FILL "slow best --shape 1 --arch cuda --at-least 8 --json"), 0);
    const char *answer, *winner;
    double low, high;
    int verified;
    assert_unpacks(printed_json(), "{s:s,s:{s:s},s:F,s:F,s:b}", "answer", &answer, "b", "impl",
                   &winner, "low", &low, "high", &high, "verified", &verified);
    assert_string_equal(answer, "holds");
    assert_string_equal(winner, "fast");
    assert_true(8 < low && low < high && high < 10 && !verified);

    assert_int_equal(run_plugin("", FILL "slow fast --shape 1 --arch cuda --at-least 10x"), 1);
    assert_contains(printed, "fails: \"fast\" is ");
    assert_contains(printed, "unverified");
    assert_int_equal(run_plugin("", FILL "slow slow --shape 1 --arch cuda --within 5% --flush"), 0);
    assert_contains(printed, "flushed caches");
    assert_int_equal(run_plugin("", FILL "slow fast --shape 1 --arch cuda --budget 1ns"), 3);
    assert_contains(printed, "inconclusive");
    assert_int_equal(run_plugin("", FILL "slow faulty --shape 2 --arch cuda"), 1);
}

static const json_t *first_call_of(const char *side)
{
    return json_object_get(json_object_get(printed_json(), side), "first_call_ns");
}

TEST(both_first_calls_are_given_with_or_without_a_race)
{
    use_simulated_drivers();
    assert_int_equal(run_plugin("", FILL "slow fast --shape 1 --arch cuda --json"), 0);
    assert_in_range(json_real_value(first_call_of("a")), 900000, 950000);
    assert_in_range(json_real_value(first_call_of("b")), 100000, 150000);
    assert_int_equal(run_plugin("", FILL "slow best --shape 1 --arch cuda --json"), 0);
    assert_in_range(json_real_value(first_call_of("a")), 900000, 950000);
    assert_in_range(json_real_value(first_call_of("b")), 100000, 150000);
}

TEST(a_slow_first_call_in_the_race_is_not_hidden)
{
    use_simulated_drivers();
    assert_int_equal(run_plugin("kernel:slow start", FILL "slow best --shape 1 --arch cuda --json"),
                     0);
    assert_in_range(json_real_value(first_call_of("a")), 50000000, 50050000);
    json_t *warning = find_by(json_object_get(printed_json(), "warnings"), "kind", "first_call");
    assert_contains(text_of(warning, "text"), "A's first call took 50.0 ms");
}

TEST(a_misbehaving_impl_never_holds)
{
    assert_int_equal(run_plugin("impl:wrong", FILL "reference faulty --shape 2 --at-least 0.01"),
                     1);
    assert_contains(printed, "impl \"faulty\" is rejected");
    assert_int_equal(run_plugin("later run:fail", FILL "reference faulty --shape 2"), 1);
    assert_contains(printed, "no ?[31mluck");
    assert_int_equal(run_plugin("impl:exit", FILL "reference faulty --shape 2"), 1);
    assert_int_equal(run_plugin("impl:crash", FILL "reference faulty --shape 2"), 1);
    assert_contains(complained, "running \"faulty\": its process was killed");
    assert_int_equal(run_plugin("impl:crash", FILL "reference best --shape 2 --json"), 1);
    assert_string_equal(text_of(printed_json(), "answer"), "fails");
    assert_contains(text_of(printed_json(), "summary"), "running \"faulty\" in the race");
    assert_int_equal(run_plugin("impl:hang", FILL "reference faulty --shape 2 --timeout 100ms"), 1);
    assert_contains(complained, "had not finished");
}

TEST(impossible_throughput_never_holds)
{
    use_simulated_drivers();
    assert_int_equal(run_plugin("cost:boast", FILL "slow fast --shape 1 --arch cuda --json"), 3);
    json_t *warning = find_by(json_object_get(printed_json(), "warnings"), "kind", "throughput");
    assert_contains(text_of(warning, "text"), "probably skipped");
    assert_int_equal(run_plugin("", FILL "slow fast --shape 1 --arch cuda"), 0);
    assert_null(strstr(printed, "probably skipped"));
}

TEST(wrong_usage_names_the_argument_and_the_choices)
{
    static const char *const cases[][2] = {
        {"compare sgemm reference", "name an op and two impls"},
        {"compare sgemm a b c", "unexpected argument \"c\""},
        {"compare gemm a b", "no op \"gemm\"; choose from sgemm, "},
        {"compare sgemm reference best", "--shape: 0 integers, where sgemm takes 3"},
        {"compare sgemm reference \033x --shape 1,2,3", "\"?x\"; choose from best, "},
        {"compare sgemm best best --shape big", "--shape \"big\""},
        {"compare sgemm best best --shape 1,-2,3", "--shape"},
        {"compare sgemm a b --at-least 0", "--at-least \"0\""},
        {"compare sgemm a b --within 0.05", "such as 5%"},
        {"compare sgemm a b --within 5% --at-least 2", "choose one of"},
        {"compare sgemm a b --arch metal", "--arch metal"},
        {"compare sgemm a b --plugin missing.so", "cannot load the plugin"},
        {"calibrate cpu", "unexpected argument \"cpu\""},
        {"calibrate --arch metal", "--arch metal"},
        {"calibrate --cache traces/idle.csv/cache", "Not a directory"},
        {"calibrate --cache notes", "notes is no kpick cache"},
    };
    write_file("notes", "some notes\n", 11);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(run_kpick(cases[i][0]), 2);
        assert_contains(complained, cases[i][1]);
    }
    assert_int_equal(run_kpick("compare sgemm a b --arch vulkan"), 77);
    assert_int_equal(run_kpick("calibrate --arch vulkan --cache c"), 77);
}

static bool calibration_was_cached(const char *arguments)
{
    assert_int_equal(run_kpick(arguments), 0);
    assert_true(json_number_value(json_object_get(printed_json(), "floor_ns")) > 0);
    return json_is_true(json_object_get(printed_json(), "cached"));
}

TEST(a_calibration_is_stored_beside_the_cache)
{
    assert_false(calibration_was_cached("calibrate --cache new/c --json"));
    assert_true(calibration_was_cached("calibrate --cache new/c --json"));
    assert_false(calibration_was_cached("calibrate --cache new/c --json --again"));
    assert_int_equal(access("new/c", F_OK), -1);

    assert_int_equal(run_kpick("calibrate --cache new/c"), 0);
    assert_contains(printed, "shortest run to rank");
    assert_contains(printed, "From new/c.calibration");
}

TEST(simulated_gpus_are_calibrated_with_a_kernel)
{
    need_kernels("cuda");
    need_kernels("hip");
    link_built("tests/cli/kpick-simulated", "kpick-simulated");
    use_program("./kpick-simulated");
    use_simulated_drivers();
    static const char *const commands[] = {"calibrate --cache c --json --arch cuda",
                                           "calibrate --cache c --json --arch hip"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_false(calibration_was_cached(commands[i]));
        assert_string_equal(text_of(printed_json(), "stall_evidence"), "absent");
        json_t *longest = json_array_get(json_object_get(printed_json(), "noise"), 3);
        assert_in_range(json_number_value(json_object_get(longest, "at_ns")), 800000, 1200000);
    }
    assert_true(calibration_was_cached(commands[0]));
}

TEST(time_spent_suspended_does_not_count_towards_the_timeout)
{
    link_built("tests/cli/libfaulty_plugin.so", "plugin.so");
    setenv("KPICK_TEST_FAULT", "impl:hang", 1);
    uint64_t start_ns = monotonic_ns();
    pid_t command = start_kpick(FILL "reference faulty --shape 2 --timeout 400ms", -1), job;
    await_children(command, &job, 1);
    kill(-command, SIGSTOP);
    usleep(400000);
    kill(-command, SIGCONT);
    assert_int_equal(finish_kpick(command), 1);
    /* Load can only add to this. */
    assert_true(monotonic_ns() - start_ns > 700000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(the_answer_is_the_exit_status),
        cli_test(both_first_calls_are_given_with_or_without_a_race),
        cli_test(a_slow_first_call_in_the_race_is_not_hidden),
        cli_test(a_misbehaving_impl_never_holds),
        cli_test(impossible_throughput_never_holds),
        cli_test(wrong_usage_names_the_argument_and_the_choices),
        cli_test(a_calibration_is_stored_beside_the_cache),
        cli_test(simulated_gpus_are_calibrated_with_a_kernel),
        cli_test(time_spent_suspended_does_not_count_towards_the_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
