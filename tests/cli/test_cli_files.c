/* Outputs that would replace a command's other files, or that pass the limit on a file's size. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/launch.h"

#define TUNE "tune --plugin checked.so"
#define CHECK "check --arch cpu --plugin checked.so"
#define EVIDENCE "traces/../evidence/files/format-1.json"
#define files_test(test) cmocka_unit_test_setup_teardown(test, set_up, leave_scratch)

static int set_up(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    link_built("tests/cli/libchecked_plugin.so", "checked.so");
    /* So that every race has a clear verdict to cache. */
    return setenv("KPICK_TEST_FAULT", "slow", 1) || setenv("KPICK_CACHE", "default", 1);
}

TEST(no_output_replaces_another_file_of_its_command)
{
    static const char kept[] = "fill,1\n";
    static const char *const commands[] = {
        TUNE " --evidence x --cache x",
        TUNE " --shapes x --evidence ./x",
        TUNE " --evidence hard --shapes x",
        TUNE " --shapes x --cache soft",
        TUNE " --shapes x --evidence stdout",
        TUNE " --evidence default",
        TUNE " --evidence default.calibration",
        TUNE " --evidence new --cache folder/../new",
        TUNE " --evidence new --cache unmade/../new",
        TUNE " --evidence folder/dangling --cache here/new",
        "tune --plugin x --evidence soft",
        "check --plugin x --log hard",
        CHECK " --log new --junit here/new",
        CHECK " --costs traces/../cli/logs/v1-0.jsonl x --log soft",
        "stress --trace x --evidence hard",
        "report x --trace soft",
        "report " EVIDENCE " --output new --trace ./new",
        "record --output stdout",
        "gpu-check --output stdout",
    };
    write_file("x", kept, strlen(kept));
    assert_int_equal(
        link("x", "hard") | symlink("x", "soft") | symlink(".", "here") | mkdir("folder", 0700), 0);
    assert_int_equal(symlink("../new", "folder/dangling"), 0);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(run_kpick(commands[i]), 2);
        assert_contains(complained, "are one file");
        assert_string_equal(read_file("x"), kept);
        assert_true(access("new", F_OK) != 0 && access("default", F_OK) != 0);
    }
    assert_int_equal(
        run_kpick(TUNE " --shapes x --shapes soft --evidence /dev/null --cache /dev/null"), 0);
}

TEST(a_limit_on_file_size_harms_no_command_that_writes_no_file)
{
    assert_int_equal(run_kpick_limited(TUNE " --cache /dev/null", 0), 0);
    assert_int_equal(run_kpick_limited(CHECK, 0), 0);
    assert_contains(printed, "ok: 4 runs");
}

TEST(a_file_past_the_limit_is_named_and_no_case_is_blamed)
{
    static const char *const commands[] = {
        TUNE " --cache /dev/null --evidence big",
        TUNE " --cache big",
        CHECK " --log big",
        CHECK " --junit big",
        "report " EVIDENCE " --output big",
        "report " EVIDENCE " --trace big",
        "stress --trace traces/idle.csv --runs 2 --evidence big",
        "calibrate --cache big",
        "record --duration 100ms --output big",
        "gpu-check --output big",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        int status = run_kpick_limited(commands[i], 10);
        assert_contains(complained, "big");
        assert_contains(complained, "File too large");
        assert_int_equal(status, 2);
        assert_null(strstr(printed, "signal"));
        unlink("big");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        files_test(no_output_replaces_another_file_of_its_command),
        files_test(a_limit_on_file_size_harms_no_command_that_writes_no_file),
        files_test(a_file_past_the_limit_is_named_and_no_case_is_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
