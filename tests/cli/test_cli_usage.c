/* Help, bad arguments, and how output is written. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch.h"

#define REPLAY "stress --trace traces/idle.csv --runs 4"

TEST(version_and_help_go_to_standard_output)
{
    assert_int_equal(run_kpick("--version"), 0);
    assert_contains(printed, kpick_version());

    static const char *const cases[][2] = {
        {"--help", "record "},
        {"help stress", "--workers W"},
        {"stress --runs x --help", "--workers W"},
        {"devices --help", "--json"},
        {"gpu-check --help", "--only CHECK"},
        {"record -h", "--duration TIME"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(run_kpick(cases[i][0]), 0);
        assert_contains(printed, cases[i][1]);
        assert_contains(printed, "Example");
        assert_string_equal(complained, "");
    }
}

TEST(wrong_usage_names_the_argument_and_the_choices)
{
    static const char *const cases[][2] = {
        {"", "Usage: kpick COMMAND"},
        {"stres", "unknown command \"stres\"; choose from devices, stress, "},
        {"--json", "unknown option \"--json\""},
        {"stress --worker 2", "unknown option \"--worker\"; choose from --arch, --workers"},
        {"stress cpu", "unexpected argument \"cpu\""},
        {"stress --arch metal", "--arch \"metal\": choose from cpu, vulkan, cuda, hip, all"},
        {"stress --arch \033[2J", "--arch \"?[2J\""},
        {"stress --arch cuda:", "or a GPU such as cuda:1"},
        {"stress --arch cuda:-1", "--arch \"cuda:-1\""},
        {"stress --arch cpu:0", "--arch \"cpu:0\""},
        {"stress --clock sundial", "choose from events, wall"},
        {"stress --clock events", "--clock events needs a GPU"},
        {"stress --host-impl", "--host-impl needs a GPU"},
        {"stress --arch hip --host-impl --clock events", "cannot go with --clock events"},
        {"stress --arch hip --host-impl --work 100", "needs --work as a duration"},
        {"stress --arch hip --work 1000000000", "on a GPU the limit is 1000000000"},
        {"devices cuda", "unexpected argument \"cuda\""},
        {"gpu-check --arch cpu", "choose from vulkan, cuda, hip, all"},
        {"gpu-check --only speed", "choose from kernels, capture, streams, clocks, short, flush, "
                                   "space, overhead, program, stress"},
        {"gpu-check --output missing/result.json", "No such file"},
        {"stress --runs", "--runs needs a value"},
        {"stress --runs= 5", "--runs needs a value"},
        {"stress --runs --json", "--runs needs a value"},
        {"stress --json=no", "--json takes no value"},
        {"stress --runs 0", "--runs \"0\": expected a whole number from 1 to 10000000"},
        {"stress --runs 1e3", "--runs \"1e3\""},
        {"stress --workers -1", "--workers \"-1\""},
        {"stress --workers 1025", "from 1 to 1024"},
        {"stress --seed 99999999999999999999", "--seed"},
        {"stress --ratio 1", "above 1"},
        {"stress --ratio nan", "--ratio \"nan\""},
        {"stress --work 0", "--work \"0\""},
        {"stress --work 5kg", "--work \"5kg\""},
        {"stress --work 2ms..2us", "rising range"},
        {"stress --work 2..5ms", "--work \"2..5ms\""},
        {"stress --work 2us..", "--work \"2us..\""},
        {"stress --work 10s --ratio 11", "the limit is 100 s"},
        {"stress --timeout 5", "units ns, us, ms, s, min"},
        {"stress --load disk", "choose from busy, bursty, memory"},
        {"stress --load busy:0", "--load \"busy:0\""},
        {"stress --load busy:64 --load busy", "from 1 to 64"},
        {"stress --save traces/idle.csv", "Not a directory"},
        {"stress --trace missing.csv", "missing.csv: No such file"},
        {REPLAY " --workers 2", "--trace cannot go with --workers"},
        {REPLAY " --load busy", "--trace cannot go with --load"},
        {REPLAY " --arch cuda", "--arch other than cpu"},
        {REPLAY " --work 100", "needs --work as a duration"},
        {"record --duration 1ms", "from 10.0 ms to 600 s"},
        {"record --output missing/trace.csv", "--output \"missing/trace.csv\": No such file"},
        {"record --output .", "Is a directory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int status = run_kpick(cases[i][0]);
        assert_contains(complained, cases[i][1]);
        assert_int_equal(status, 2);
        assert_string_equal(printed, "");
    }
}

TEST(values_follow_a_space_or_an_equals_sign)
{
    assert_int_equal(run_kpick(REPLAY " --work=1.5\u00B5s..0.002s --seed 7 --ratio=20.5 --json"),
                     0);
    int least = 0, most = 0, seed = 0;
    double ratio = 0;
    assert_unpacks(printed_json(), "{s:{s:{s:i, s:i}, s:i, s:f}}", "settings", "work", "least",
                   &least, "most", &most, "seed", &seed, "ratio", &ratio);
    assert_int_equal(least, 1500);
    assert_int_equal(most, 2000000);
    assert_int_equal(seed, 7);
    assert_true(ratio == 20.5);
}

TEST(a_path_stays_text)
{
    assert_int_equal(symlink("traces/idle.csv", "\"\033[1m\xFF.csv"), 0);
    assert_int_equal(run_kpick("stress --runs 1 --trace \"\033[1m\xFF.csv"), 0);
    assert_contains(printed, "\"?[1m?.csv");

    const char *path = NULL;
    assert_int_equal(run_kpick("stress --runs 1 --json --trace \"\033[1m\xFF.csv"), 0);
    assert_unpacks(printed_json(), "{s:{s:s}}", "settings", "trace", &path);
    assert_string_equal(path, "\"?[1m?.csv");
}

TEST(lost_output_is_an_error)
{
    int full = open("/dev/full", O_WRONLY), ends[2];
    static const char *const commands[] = {"--version", REPLAY, REPLAY " --json"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(finish_kpick(start_kpick(commands[i], full)), 2);
        assert_contains(complained, "cannot write to standard output: No space left");
    }
    close(full);

    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_int_equal(finish_kpick(start_kpick(REPLAY, ends[1])), 2);
    assert_contains(complained, "Broken pipe");
    close(ends[1]);
}

static bool is_coloured_on_a_terminal(void)
{
    assert_int_equal(run_kpick_on_terminal(REPLAY), 0);
    assert_contains(printed, "holds: ");
    return strchr(printed, '\033') != NULL;
}

TEST(colour_needs_a_terminal_and_no_refusal)
{
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    assert_int_equal(run_kpick(REPLAY), 0);
    assert_null(strchr(printed, '\033'));
    assert_true(is_coloured_on_a_terminal());
    setenv("NO_COLOR", "1", 1);
    assert_false(is_coloured_on_a_terminal());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(version_and_help_go_to_standard_output),
        cli_test(wrong_usage_names_the_argument_and_the_choices),
        cli_test(values_follow_a_space_or_an_equals_sign),
        cli_test(a_path_stays_text),
        cli_test(lost_output_is_an_error),
        cli_test(colour_needs_a_terminal_and_no_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
