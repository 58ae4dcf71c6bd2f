/* kpick verify, on the committed logs of format version 1, on damaged copies, and on fresh logs. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/launch.h"

#define FIRST "traces/../cli/logs/v1-0.jsonl"
#define SECOND "traces/../cli/logs/v1-1.jsonl"

static void assert_stops(const char *arguments, int status, const char *cause)
{
    assert_int_equal(run_kpick(arguments), status);
    assert_contains(complained, cause);
}

/* Writes "edited", with the first `before` replaced. */
static void edit(const char *path, const char *before, const char *after)
{
    const char *text = read_file(path), *found = strstr(text, before);
    assert_non_null(found);
    char edited[8192];
    snprintf(edited, sizeof edited, "%.*s%s%s", (int)(found - text), text, after,
             found + strlen(before));
    write_file("edited", edited, strlen(edited));
}

static void check_shards(const char *fault, const char *options)
{
    link_built("tests/cli/libchecked_plugin.so", "libchecked.so");
    setenv("KPICK_TEST_FAULT", fault, 1);
    for (int shard = 0; shard < 2; shard++) {
        char line[256];
        snprintf(line, sizeof line,
                 "check --plugin libchecked.so --arch cpu --shard %d/2 --log %d%s", shard, shard,
                 options);
        assert_int_equal(run_kpick(line), strcmp(fault, "wrong") == 0 && shard == 1);
    }
}

TEST(the_first_format_verifies_in_any_order)
{
    assert_int_equal(run_kpick("verify --json " SECOND " " FIRST), 0);
    int passed = 0, unsupported = 0, excluded = 0;
    assert_unpacks(printed_json(), "{s:{s:i,s:i,s:i}}", "counts", "pass", &passed, "unsupported",
                   &unsupported, "excluded", &excluded);
    assert_int_equal(passed, 2);
    assert_int_equal(unsupported, 1);
    assert_int_equal(excluded, 2);
}

TEST(fresh_logs_verify)
{
    check_shards("", "");
    assert_int_equal(run_kpick("verify 0 1"), 0);
    assert_contains(printed, "ok: 4 runs");
}

TEST(a_wrong_kernel_fails)
{
    check_shards("wrong", "");
    assert_int_equal(run_kpick("verify 0 1"), 1);
    assert_contains(printed, "impl \"kernel\" is rejected: output 0, row 0, column 0 is 3, not 2");
}

TEST(nothing_executed_is_no_pass)
{
    check_shards("", " --exclude cpu:fill=known");
    assert_int_equal(run_kpick("verify 0 1"), 1);
    assert_contains(printed, "nothing was executed");
}

TEST(a_missing_or_doubled_log_is_refused)
{
    edit(SECOND, "\"kpick\":\"", "\"kpick\":\"9");
    assert_stops("verify " FIRST " edited", 2, "another version of kpick");
    assert_stops("verify", 2, "name the log");
    assert_stops("verify " FIRST, 1, "shard 1/2 is missing");
    assert_stops("verify " FIRST " nowhere", 2, "nowhere: No such file");
    assert_stops("verify " FIRST " " SECOND " " FIRST, 1, "shard 0 is doubled");
    edit(FIRST, "\"results\":1}\n", "\"results\":1}\n{}\n");
    assert_stops("verify edited " SECOND, 2, "after the end record");
}

TEST(a_log_cut_anywhere_is_refused)
{
    for (size_t length = 0; length + 1 < strlen(read_file(FIRST)); length += 97) {
        write_file("cut", read_file(FIRST), length);
        assert_stops("verify cut " SECOND, 2, length > 200 ? "cut short" : "cut:");
    }
}

TEST(a_foreign_or_damaged_log_is_refused)
{
    static const char *const edits[][3] = {
        {"kpick-check", "other", "not a log of kpick check"},
        {"\"version\":1", "\"version\":2", "format version"},
        {"\"shards\":2", "\"shards\":3", "from another run"},
        {"\"shape\":[1]", "\"shape\":[7]", "differs from that of"},
        {"\"owner\":1", "\"owner\":0", "differs from that of"},
        {"\"owner\":1", "\"owner\":2", "none of the shards"},
        {"\"cases\":5", "\"cases\":1000001", "limit of 1000000"},
        {"\"result\",\"case\":0", "\"result\",\"case\":5", "no case in the inventory"},
        {"\"status\":\"pass\"", "\"status\":\"fine\"", "valid status"},
        {"\"status\":\"pass\"", "\"status\":\"excluded\"", "whether the case is excluded"},
        {"\"impls_passed\":1", "\"impls_passed\":0", "no impl passed"},
        {"\"results\":4", "\"results\":3", "counts other results"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        edit(SECOND, edits[i][0], edits[i][1]);
        assert_stops("verify " FIRST " edited", 2, edits[i][2]);
    }
    assert_stops("verify /dev/zero", 2, "limit of 65536 bytes");
}

TEST(each_shard_must_run_exactly_its_own_cases)
{
    edit(SECOND, "\"result\",\"case\":0", "\"result\",\"case\":1");
    assert_stops("verify " FIRST " edited", 1, "ran case 1, which shard 0 owns");
    edit(SECOND, "\"result\",\"case\":0", "\"result\",\"case\":4");
    assert_stops("verify " FIRST " edited", 1, "case 4 has two results");

    static const char end[] = "{\"record\":\"end\",\"results\":0}\n";
    const char *results = strstr(read_file(FIRST), "{\"record\":\"result\"");
    assert_non_null(results);
    edit(FIRST, results, end);
    assert_stops("verify edited " SECOND, 1, "has no result");
}

/* A copy with one more byte, which runs as the first does. */
static void rebuild(const char *built, const char *copy)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", build_folder, built);
    FILE *from = fopen(path, "r"), *to = fopen(copy, "w");
    assert_true(from && to);
    for (int byte = 0; byte != EOF;)
        fputc(byte = getc(from), to);
    assert_int_equal(fclose(from) | fclose(to) | chmod(copy, 0700), 0);
}

#define SHARD_1 "check --arch cpu --shard 1/2 --log 1 --plugin "

TEST(shards_of_different_builds_are_refused)
{
    check_shards("", "");
    link_built("tests/cli/libchecked_plugin.so", "renamed.so");
    assert_int_equal(run_kpick(SHARD_1 "renamed.so"), 0);
    assert_int_equal(run_kpick("verify 0 1"), 0);
    edit("1", "\"build\"", "\"unknown\"");
    assert_stops("verify 0 edited", 2, "another build");
    assert_stops("verify edited 0", 2, "another build");

    rebuild("tests/cli/libchecked_plugin.so", "rebuilt.so");
    assert_int_equal(run_kpick(SHARD_1 "rebuilt.so"), 0);
    assert_stops("verify 0 1", 2, "its \"plugin\" differs");
    rebuild("bin/kpick", "kpick");
    use_program("./kpick");
    assert_int_equal(run_kpick(SHARD_1 "libchecked.so"), 0);
    assert_stops("verify 0 1", 2, "its \"kpick\" differs");
}

TEST(a_library_that_the_plugin_links_is_part_of_the_build)
{
    link_built("tests/cli/libchecked_plugin.so", "libchecked_plugin.so");
    link_built("tests/cli/libthin_plugin.so", "thin.so");
    setenv("KPICK_TEST_FAULT", "", 1);
    setenv("LD_LIBRARY_PATH", ".", 1);
    assert_int_equal(run_kpick("check --arch cpu --shard 0/2 --log 0 --plugin thin.so"), 0);
    assert_int_equal(unlink("libchecked_plugin.so"), 0);
    rebuild("tests/cli/libchecked_plugin.so", "libchecked_plugin.so");
    assert_int_equal(run_kpick(SHARD_1 "thin.so"), 0);
    unsetenv("LD_LIBRARY_PATH");
    assert_stops("verify 0 1", 2, "its \"libchecked_plugin.so\" differs");
}

TEST(blank_lines_and_a_byte_order_mark_change_nothing)
{
    static const char *const edits[][2] = {
        {"\"results\":1}\n", "\"results\":1}\n\n"},
        {"\"results\":1}\n", "\"results\":1}\r\n \t"},
        {"\"results\":1}\n", "\"results\":1}"},
        {"}\n", "}\r\n\r\n"},
        {"{", "\n{"},
        {"{", "\xEF\xBB\xBF{"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        edit(FIRST, edits[i][0], edits[i][1]);
        assert_int_equal(run_kpick("verify edited " SECOND), 0);
        assert_contains(printed, "ok: 2 runs");
    }
    edit(FIRST, "\"results\":1}\n", "\"results\":1}\n\nx");
    assert_stops("verify edited " SECOND, 2, "edited:10: there is more after the end record");
}

static long peak_bytes_for(int cases)
{
    FILE *log = fopen("long", "w");
    assert_non_null(log);
    fprintf(log,
            "{\"record\":\"header\",\"format\":\"kpick-check\",\"version\":1,\"shard\":0,"
            "\"shards\":1,\"cases\":%d}\n",
            cases);
    for (int i = 0; i < cases; i++)
        fprintf(log,
                "{\"record\":\"case\",\"case\":%d,\"arch\":\"cpu\",\"op\":\"fill\","
                "\"shape\":[1],\"flops\":1,\"bytes\":1,\"owner\":0}\n",
                i);
    for (int i = 0; i < cases; i++)
        fprintf(log,
                "{\"record\":\"result\",\"case\":%d,\"status\":\"pass\",\"elapsed_ns\":1,"
                "\"impls_passed\":1,\"attempts\":1}\n",
                i);
    fprintf(log, "{\"record\":\"end\",\"results\":%d}\n", cases);
    assert_int_equal(fclose(log), 0);
    pid_t command = start_kpick("verify long", -1);
    /* Only the system call gives the usage, and leaves the command to be waited for. */
    siginfo_t ending;
    struct rusage usage = {0};
    assert_int_equal(syscall(SYS_waitid, P_PID, command, &ending, WEXITED | WNOWAIT, &usage), 0);
    assert_int_equal(finish_kpick(command), 0);
    return 1024 * usage.ru_maxrss;
}

TEST(a_case_takes_about_the_memory_of_its_line)
{
    enum { CASES = 20000, MOST_BYTES = 400 };
    long growth = peak_bytes_for(2 * CASES) - peak_bytes_for(CASES);
    /* A sanitizer keeps what was freed. */
    if (!is_built("sanitizer"))
        assert_true(growth < (long)CASES * MOST_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(the_first_format_verifies_in_any_order),
        cli_test(fresh_logs_verify),
        cli_test(a_wrong_kernel_fails),
        cli_test(nothing_executed_is_no_pass),
        cli_test(a_missing_or_doubled_log_is_refused),
        cli_test(a_log_cut_anywhere_is_refused),
        cli_test(a_foreign_or_damaged_log_is_refused),
        cli_test(each_shard_must_run_exactly_its_own_cases),
        cli_test(shards_of_different_builds_are_refused),
        cli_test(a_library_that_the_plugin_links_is_part_of_the_build),
        cli_test(blank_lines_and_a_byte_order_mark_change_nothing),
        cli_test(a_case_takes_about_the_memory_of_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
