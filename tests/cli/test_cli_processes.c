/* Workers that die or hang, and commands that are interrupted. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/launch.h"

#define ENDLESS "stress --runs 10000000 --work 1ms"

static void assert_blamed(pid_t process, const char *fate)
{
    char expected[100];
    snprintf(expected, sizeof expected, "(pid %d) %s", (int)process, fate);
    assert_contains(complained, expected);
    assert_int_equal(await_orphans(), 0);
}

TEST(a_killed_worker_fails_the_test)
{
    pid_t command = start_kpick(ENDLESS " --workers 2 --json", -1), workers[2];
    await_children(command, workers, 2);
    kill(workers[1], SIGKILL);
    assert_int_equal(finish_kpick(command), 1);
    assert_blamed(workers[1], "was killed by signal 9");

    int holds = 1;
    const char *failure = NULL;
    assert_unpacks(printed_json(), "{s:b, s:[{s:s}]}", "holds", &holds, "archs", "failure",
                   &failure);
    assert_false(holds);
    assert_contains(failure, "worker ");
}

TEST(a_stopped_worker_fails_the_test)
{
    pid_t command = start_kpick(ENDLESS " --workers 1 --timeout 2s", -1), worker;
    await_children(command, &worker, 1);
    kill(worker, SIGSTOP);
    assert_int_equal(finish_kpick(command), 1);
    assert_blamed(worker, "is stopped");
    assert_contains(printed, "fails: the test was cut short");
    assert_contains(complained, " of 10000000 runs, 0 wrong");
}

TEST(a_call_that_outlasts_the_timeout_is_a_hang)
{
    assert_int_equal(run_kpick("stress --workers 1 --runs 1 --work 10s --timeout 50ms"), 1);
    assert_contains(complained, "hangs: no call ended in 50.0 ms (--timeout)");
    assert_int_equal(await_orphans(), 0);
}

TEST(a_killed_load_generator_fails_the_recording)
{
    pid_t command = start_kpick("record --duration 2s --load bursty", -1), generator;
    await_children(command, &generator, 1);
    kill(generator, SIGKILL);
    assert_int_equal(finish_kpick(command), 1);
    assert_blamed(generator, "was killed by signal 9");
    assert_int_not_equal(access("kpick-trace.csv", F_OK), 0);
}

TEST(an_interrupted_test_leaves_no_process)
{
    static const struct {
        int signal;
        bool whole_group; /* as Ctrl-C sends it */
    } cases[] = {{SIGINT, true}, {SIGINT, false}, {SIGTERM, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pid_t command = start_kpick(ENDLESS " --workers 2 --load bursty", -1), children[3];
        await_children(command, children, 3);
        kill(cases[i].whole_group ? -command : command, cases[i].signal);
        assert_int_equal(finish_kpick(command), -cases[i].signal);
        assert_contains(complained, "interrupted by signal");
        assert_contains(printed, "fails: the test was cut short");
        assert_int_equal(await_orphans(), 0);
    }
}

TEST(children_die_with_a_killed_command)
{
    pid_t command = start_kpick(ENDLESS " --workers 2 --load busy", -1), children[3];
    await_children(command, children, 3);
    kill(command, SIGKILL);
    assert_int_equal(finish_kpick(command), -SIGKILL);
    assert_int_equal(await_orphans(), 3);
}

TEST(an_interrupted_recording_keeps_the_earlier_file)
{
    write_file("kpick-trace.csv", "earlier", strlen("earlier"));
    pid_t command = start_kpick("record --duration 1min --load bursty", -1), generator;
    await_children(command, &generator, 1);
    kill(command, SIGINT);
    assert_int_equal(finish_kpick(command), -SIGINT);
    assert_string_equal(read_file("kpick-trace.csv"), "earlier");
    assert_int_equal(await_orphans(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(a_killed_worker_fails_the_test),
        cli_test(a_stopped_worker_fails_the_test),
        cli_test(a_call_that_outlasts_the_timeout_is_a_hang),
        cli_test(a_killed_load_generator_fails_the_recording),
        cli_test(an_interrupted_test_leaves_no_process),
        cli_test(children_die_with_a_killed_command),
        cli_test(an_interrupted_recording_keeps_the_earlier_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
