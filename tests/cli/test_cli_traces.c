/* Reading, writing and recording traces. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch.h"
#include "simulate/trace_file.h"

#define HEADER "wall_ns,cpu_ns,work_ns\n"
#define PLAIN HEADER "500000,500000,490000\n3000000,8000,2000\n"

static void assert_reads_as_plain(const char *bytes, size_t length)
{
    trace recorded;
    write_file("in.csv", bytes, length);
    assert_ok(trace_load("in.csv", &recorded));
    assert_ok(trace_save("out.csv", &recorded));
    trace_free(&recorded);
    assert_string_equal(read_file("out.csv"), PLAIN);
}

static void assert_load_refused(const char *path, const char *cause)
{
    trace recorded;
    kpick_status status = trace_load(path, &recorded);
    trace_free(&recorded);
    assert_int_not_equal(status, KPICK_OK);
    assert_contains(kpick_last_error(), cause);
}

TEST(files_from_windows_and_spreadsheets_read_the_same)
{
    static const char *const files[] = {
        PLAIN,
        "\xEF\xBB\xBFwall_ns,cpu_ns,work_ns\r\n500000,500000,490000\r\n3000000,8000,2000\r\n",
        "wall_ns,cpu_ns,work_ns\r500000,500000,490000\r3000000,8000,2000",
        "sep=;\nwall_ns;cpu_ns;work_ns;\n500000,00;5,0E+05;490000;\n;;;\n3000000;8000;2000;\n",
        "Wall_NS\tCPU_NS\twork_ns\n\n500000.0\t5e5\t490000\n3000000\t8000\t2000\n\n\n",
        "\"wall_ns\", \"cpu_ns\", \"work_ns\"\n\"500000\", 500000 ,490000\n3000000,8000,\"2000\"\n",
        "A 5\" title, first\n\n" HEADER "500000,500000,490000\n# note\n" HEADER
        "3000000,8000,2000\n",
        (",work_ns,note,cpu_ns,wall_ns\n0,490000,\"a, \"\"b\"\"\nc\",500000,500000\n"
         "1,2000,,8000,3000000\n"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_reads_as_plain(files[i], strlen(files[i]));
}

TEST(utf16_is_named_in_either_byte_order)
{
    for (size_t low = 0; low < 2; low++) {
        char wide[2 * sizeof PLAIN] = {0};
        wide[low] = '\xFF';
        wide[1 - low] = '\xFE';
        for (size_t i = 0; i < strlen(PLAIN); i++)
            wide[2 + 2 * i + low] = PLAIN[i];
        write_file("in.csv", wide, sizeof wide);
        trace recorded;
        assert_refused(trace_load("in.csv", &recorded), KPICK_ERROR_INVALID, "as in UTF-16");
        trace_free(&recorded);
    }
}

TEST(a_refusal_gives_the_file_line_and_cause)
{
    static const char *const cases[][2] = {
        {"", "in.csv:1: not a trace"},
        {"500,500,400\n", "in.csv:1: not a trace"},
        {"title\nwall_ns,work_ns\n", "in.csv:2: the header has no column cpu_ns"},
        {"wall_ns,cpu_ns,work_ns,cpu_ns\n", "in.csv:1: two columns are named cpu_ns"},
        {HEADER, "in.csv: no rows"},
        {PLAIN "\r\n500,500\n", "in.csv:5: work_ns is missing"},
        {HEADER "500,,400\n", "in.csv:2: cpu_ns is missing"},
        {HEADER "500,121,500,400\n", "in.csv:2: 4 fields, where the header has 3"},
        {HEADER "\"500,121\",500,400\n", "in.csv:2: wall_ns is \"500,121\""},
        {HEADER "500.000,500,400\n", "wall_ns is \"500.000\""},
        {HEADER "500.5,500,400\n", "wall_ns is \"500.5\""},
        {HEADER "#N/A,500,400\n", "wall_ns is \"#N/A\""},
        {HEADER "500,-5,400\n", "cpu_ns is \"-5\""},
        {HEADER "500,500,nan\n", "work_ns is \"nan\""},
        {HEADER "500,500,\033[2J\n", "work_ns is \"?[2J\""},
        {HEADER "1e13,500,400\n", "past the limit of one hour"},
        {HEADER "500,501,400\n", "cpu_ns (501) is more than wall_ns (500)"},
        {HEADER "500,0,400\n", "but cpu_ns is 0"},
        {PLAIN "\"500,500,400\n500,500,400\n", "in.csv:4: a quote is never closed"},
        {HEADER "500,500,0\n", "in.csv: too little work"},
        {HEADER "1,1,1\n", "in.csv: too little work"},
        {HEADER "1000000000000,1000,1000\n", "in.csv: too little work"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("in.csv", cases[i][0], strlen(cases[i][0]));
        assert_load_refused("in.csv", cases[i][1]);
    }
    assert_load_refused("missing.csv", "missing.csv: No such file");
    assert_load_refused("traces", "traces: Is a directory");
    assert_load_refused("/dev/zero", "/dev/zero:1: a zero byte");
}

static void write_padded(char filler, size_t count)
{
    char *text = malloc(strlen(PLAIN) + count);
    assert_non_null(text);
    memset(mempcpy(text, PLAIN, strlen(PLAIN)), filler, count);
    write_file("in.csv", text, strlen(PLAIN) + count);
    free(text);
}

TEST(sizes_are_limited)
{
    trace recorded;
    write_padded(',', 4096);
    assert_ok(trace_load("in.csv", &recorded));
    trace_free(&recorded);
    write_padded(',', 4097);
    assert_load_refused("in.csv", "in.csv:4: the line goes past the limit of 4096 bytes");
    write_padded('\n', TRACE_MAX_LINES - 2);
    assert_load_refused("in.csv", "in.csv:4000001: past the limit of 4000000 lines");
}

TEST(a_bundled_trace_survives_a_round_trip)
{
    trace first, second;
    assert_ok(trace_load("traces/sixteen-workers.csv", &first));
    assert_int_equal(first.count, 8450);
    assert_ok(trace_save("copy.csv", &first));
    assert_ok(trace_load("copy.csv", &second));
    assert_int_equal(second.count, first.count);
    assert_memory_equal(second.rows, first.rows, first.count * sizeof *first.rows);
    assert_refused(trace_save("/dev/full", &first), KPICK_ERROR_INVALID, "No space left");
    trace_free(&first);
    trace_free(&second);
}

TEST(a_recording_matches_its_summary_and_replays)
{
    assert_int_equal(run_kpick("record --duration 50ms --load busy --output own.csv --json"), 0);
    assert_int_equal(await_orphans(), 0);
    json_int_t rows = 0, duration_ns = 0, longest_stall_ns = 0;
    double share = 0;
    assert_unpacks(printed_json(), "{s:I, s:I, s:f, s:I}", "rows", &rows, "duration_ns",
                   &duration_ns, "share_of_full_speed", &share, "longest_stall_ns",
                   &longest_stall_ns);
    assert_true(duration_ns >= 50000000);
    assert_true(share > 0 && share <= 1);

    trace recorded;
    assert_ok(trace_load("own.csv", &recorded));
    assert_int_equal(recorded.count, rows);
    for (const trace_row *row = recorded.rows; row < recorded.rows + recorded.count; row++) {
        assert_true(row->work_ns > 0 && row->work_ns <= row->cpu_ns);
        assert_true(row->wall_ns - row->work_ns <= (double)longest_stall_ns);
        duration_ns -= (json_int_t)row->wall_ns;
    }
    assert_int_equal(duration_ns, 0);
    trace_free(&recorded);

    run_live_stress("stress --trace own.csv --runs 10");
    assert_contains(printed, "10 runs over own.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(files_from_windows_and_spreadsheets_read_the_same),
        cli_test(utf16_is_named_in_either_byte_order),
        cli_test(a_refusal_gives_the_file_line_and_cause),
        cli_test(sizes_are_limited),
        cli_test(a_bundled_trace_survives_a_round_trip),
        cli_test(a_recording_matches_its_summary_and_replays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
