/* Starts each scenario under mpirun, with a scratch folder. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpi/scenarios.h"
#include "support/testing.h"

#ifdef HAVE_MPI
static int exit_status_of(char *const command[])
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* Outside a test, this is the only way for cmocka to print a failed assertion. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        execvp(command[0], command);
        _exit(127);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void run_scenario(void **name)
{
    const char *build = getenv("KPICK_TEST_BUILD");
    char program[PATH_MAX], ranks[16], scratch[PATH_MAX + 8];
    snprintf(program, sizeof program, "%s/tests/mpi/ranks", build ? build : "build");
    snprintf(ranks, sizeof ranks, "%d", RANKS);
    snprintf(scratch, sizeof scratch, "%s.XXXXXX", program);
    assert_non_null(mkdtemp(scratch));
    int status = exit_status_of(
        (char *[]){"sh", "tests/mpi/launch", "90", ranks, program, *name, scratch, NULL});
    assert_int_equal(exit_status_of((char *[]){"rm", "-r", scratch, NULL}), 0);
    assert_int_equal(status, 0);
}

#define AS_TEST(scenario)                                                                          \
    {.name = #scenario, .test_func = run_scenario, .initial_state = #scenario},
static const struct CMUnitTest tests[] = {FOR_EACH_SCENARIO(AS_TEST)};
#else
TEST(mpi_scenarios_need_a_build_with_mpi)
{
    skip();
}

static const struct CMUnitTest tests[] = {cmocka_unit_test(mpi_scenarios_need_a_build_with_mpi)};
#endif

int main(void)
{
    return cmocka_run_group_tests(tests, NULL, NULL);
}
