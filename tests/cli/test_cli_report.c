/* The files that kpick report writes. tests/report opens the page in a browser. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/launch.h"

/* The scratch folder's link leads back to the tests. */
#define EVIDENCE "traces/../cli/two-races.json"
#define REPORT "report " EVIDENCE

static size_t count_in_file(const char *path, const char *part)
{
    static char text[1 << 18];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    assert_true(feof(file));
    fclose(file);
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    return count;
}

TEST(no_name_can_end_a_script_element)
{
    assert_int_equal(run_kpick(REPORT), 0);
    assert_string_equal(printed, "kpick-report.html: 3 decisions, 1 with warnings\n");
    /* One for each decision, the index and the code. */
    assert_int_equal(count_in_file("kpick-report.html", "<script"), 5);
    assert_int_equal(count_in_file("kpick-report.html", "</script"), 5);
    assert_int_equal(count_in_file("kpick-report.html", "<!--"), 0);
    assert_int_equal(count_in_file("kpick-report.html", "\033"), 0);
    assert_int_equal(count_in_file("kpick-report.html", "\"\\u001B[2J\\u202E\\u2028\""), 1);
    assert_int_equal(count_in_file("kpick-report.html", "[\"9223372036854775807\",\"-1\"]"), 1);
}

TEST(options_choose_among_the_decisions_of_all_files)
{
    static const struct {
        const char *options;
        int decisions, races;
    } cases[] = {
        {EVIDENCE, 6, 4},
        {"--op fill", 2, 1},
        {"--shape 9223372036854775807,-1", 1, 1},
        {"--op fill --shape 1,2", 1, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char line[256];
        snprintf(line, sizeof line, REPORT " --json %s", cases[i].options);
        assert_int_equal(run_kpick(line), 0);
        int decisions = 0, races = 0;
        assert_unpacks(printed_json(), "{si si}", "decisions", &decisions, "races", &races);
        assert_int_equal(decisions, cases[i].decisions);
        assert_int_equal(races, cases[i].races);
    }
}

TEST(a_trace_has_a_track_for_each_impl_and_a_slice_for_each_stall)
{
    assert_int_equal(run_kpick(REPORT " --trace race.json --op fill"), 0);
    assert_int_not_equal(access("kpick-report.html", F_OK), 0);
    json_t *trace = json_load_file("race.json", JSON_REJECT_DUPLICATES, NULL), *events = NULL;
    assert_unpacks(trace, "{so}", "traceEvents", &events);

    char *summary = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&summary, &length);
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i), *args = NULL;
        int process = 0, thread = 0;
        double start_us = 0, length_us = 0;
        assert_unpacks(event, "{si si so s?f s?f}", "pid", &process, "tid", &thread, "args", &args,
                       "ts", &start_us, "dur", &length_us);
        assert_int_equal(process, 1);
        if (strcmp(text_of(event, "ph"), "X") == 0)
            fprintf(stream, "%d %s %g+%g\n", thread, text_of(event, "name"), start_us, length_us);
        else if (json_object_get(args, "name"))
            fprintf(stream, "%d %s %s\n", thread, text_of(event, "name"), text_of(args, "name"));
    }
    fclose(stream);
    assert_string_equal(summary, "1 process_name fill {9223372036854775807, -1}\n"
                                 "2 thread_name </script><!-- (winner)\n"
                                 "3 thread_name ?[2J?????? (slower)\n"
                                 "2 warmup 0+0.5\n"
                                 "3 sample 0.5+2\n"
                                 "2 disturbed 2.5+4\n"
                                 "2 stall 2.5+3\n"
                                 "3 impossible 6.5+0\n"
                                 "2 sample 6.5+1\n");
    free(summary);
    json_decref(trace);
}

TEST(a_refusal_names_its_cause_and_keeps_earlier_files)
{
    static const char *const cases[][2] = {
        {"report", "name an evidence file"},
        {"report --trace old", "evidence.json --trace race.json"},
        {"report old --output ./old", "are one file"},
        {REPORT " missing --output old", "missing: No such file"},
        {REPORT " --output old --trace old", "are one file"},
        {REPORT " --output old --op gemm",
         "--op \"gemm\": no decision has it; choose from fill, stress"},
        {REPORT " --op fill --shape 3", "choose from {9223372036854775807, -1}, {1, 2}"},
        {REPORT " --label 17", "choose from run 17"},
        {REPORT " --shape big", "--shape \"big\": expected integers"},
        {REPORT " --shape 1,2 --output old --trace new", "no chosen decision has samples"},
        {REPORT " --output missing/page.html", "--output \"missing/page.html\": No such file"},
        {REPORT " --trace /dev/full", "--trace \"/dev/full\": No space left"},
    };
    write_file("old", "kept", 4);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int status = run_kpick(cases[i][0]);
        assert_contains(complained, cases[i][1]);
        assert_int_equal(status, 2);
        assert_string_equal(printed, "");
        assert_string_equal(read_file("old"), "kept");
    }
}

TEST(a_trace_holds_a_hundred_races)
{
    assert_int_equal(symlink(EVIDENCE, "e"), 0);
    char line[256] = "report --trace race.json";
    size_t used = strlen(line);
    for (int files = 1; files <= 51; files++) {
        used += (size_t)snprintf(line + used, sizeof line - used, " e");
        if (files >= 50)
            assert_int_equal(run_kpick(line), files == 50 ? 0 : 2);
    }
    assert_contains(complained, "102 races are over the limit of 100");
    assert_int_equal(count_in_file("race.json", "process_name"), 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(no_name_can_end_a_script_element),
        cli_test(options_choose_among_the_decisions_of_all_files),
        cli_test(a_trace_has_a_track_for_each_impl_and_a_slice_for_each_stall),
        cli_test(a_refusal_names_its_cause_and_keeps_earlier_files),
        cli_test(a_trace_holds_a_hundred_races),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
