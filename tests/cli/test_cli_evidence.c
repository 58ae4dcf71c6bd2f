/* kpick tune --evidence, kpick explain, kpick replay, and the files that they refuse. */
#include <stdio.h>
#include <unistd.h>

#include "cli/launch.h"

#define FIXTURE "traces/../evidence/files/format-1.json"
#define PREDICTIONS "traces/../evidence/files/format-1-predictions.json"
#define TUNE "tune --op saxpy --op rmsnorm --shape saxpy,4096 --shape rmsnorm,8,768 --cache c.jsonl"

static char text[65536];

/* Writes "edited.json": the file, with the first `from` replaced. */
static void write_edited(const char *path, const char *from, const char *to)
{
    const char *whole = read_file(path), *at = strstr(whole, from);
    assert_non_null(at);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - whole), whole, to, at + strlen(from));
    write_file("edited.json", text, strlen(text));
}

TEST(the_first_format_opens_and_is_explained)
{
    assert_int_equal(run_kpick("explain " FIXTURE " --op scale --shape 64x8"), 0);
    assert_string_equal(
        printed, "scale {64, 8}: \"fast\" wins (clear, raced)\n"
                 "  impl       time  ratio  samples  disturbed  why\n"
                 "  fast    10.0 us  1.00x       17          1  it beat every other impl\n"
                 "  slow    40.0 us  4.00x        6          0  it is slower than the winner: "
                 "40.0 us against 10.0 us\n"
                 "  broken        -      -        0          0  it failed with code 7\n"
                 "  winner:  first call 10.0 us, 51.2 GFLOP/s, 410 MB/s, unverified\n"
                 "  timing:  wall clock, warm caches, 4.0% of 25 samples disturbed\n"
                 "  unknown: CPU drift, CPU quota, load, governor\n"
                 "  warning: the winner's output was not checked against a reference\n");
    assert_int_equal(run_kpick("explain --json " FIXTURE), 0);
    const char *winner = NULL, *source = NULL;
    assert_unpacks(printed_json(), "{s:[{s:s, s:{s:n}}, {s:s}!]}", "decisions", "winner", &winner,
                   "validity", "load", "source", &source);
    assert_string_equal(winner, "fast");
    assert_string_equal(source, "only candidate");
}

TEST(a_choice_that_is_not_in_the_file_lists_those_that_are)
{
    assert_int_equal(run_kpick("explain " FIXTURE " --op sgemm"), 2);
    assert_contains(complained, "--op \"sgemm\": no decision has it; choose from scale\n");
    assert_int_equal(run_kpick("explain " FIXTURE " --shape 3"), 2);
    assert_contains(complained,
                    "--shape \"{3}\": no decision has it; choose from {64, 8}, {4096, 8}\n");
    assert_int_equal(run_kpick("explain"), 2);
    assert_contains(complained, "name an evidence file");
    assert_int_equal(run_kpick("replay a b"), 2);
    assert_contains(complained, "\"b\"");
}

TEST(a_tuning_replays_and_its_cached_decisions_are_no_pass)
{
    assert_int_equal(run_kpick(TUNE " --evidence run.json --json"), 0);
    double flops_per_s = 0, share = 0, other_share = 0;
    int verified = 0;
    assert_unpacks(printed_json(), "{s:[{s:{s:F, s:b}}], s:[{s:F}, {s:F}!]}", "cases", "validity",
                   "flops_per_s", &flops_per_s, "verified", &verified, "shares", "share", &share,
                   "share", &other_share);
    assert_true(flops_per_s > 0 && verified && share >= other_share);
    assert_float_equal(share + other_share, 1, 1e-6);
    assert_null(strstr(printed, "\"throughput\""));
    assert_null(strstr(printed, "\"evidence\""));
    assert_int_equal(run_kpick("replay run.json"), 0);
    assert_string_equal(printed, "holds: 2 the same, 0 different, 0 with no race to replay\n");

    write_edited(FIXTURE, "\"source\":\"raced\"", "\"source\":\"cached\"");
    assert_int_equal(run_kpick("replay edited.json"), 3);
    assert_contains(printed, "inconclusive: 0 the same, 0 different, 2 with no race");
    assert_int_equal(run_kpick(TUNE " --evidence nowhere/run.json"), 2);
    assert_contains(complained, "--evidence");
}

TEST(cases_that_were_never_reached_are_in_the_file_too)
{
    assert_int_equal(run_kpick(TUNE " --budget 1ns --evidence run.json"), 0);
    assert_int_equal(run_kpick("explain run.json --op saxpy"), 0);
    assert_string_equal(printed, "saxpy {4096}: undecided\n");
}

/* The second is a frozen context's, which the file also calls its winner. */
TEST(a_prediction_is_called_nothing_else)
{
    static const char *const commands[] = {"explain " PREDICTIONS " --shape 48,8",
                                           "explain " PREDICTIONS " --shape 100,8"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(run_kpick(commands[i]), 0);
        assert_contains(printed, "8}: \"packed\" is predicted to be fastest (no race)\n");
        assert_contains(printed, i ? "~17.2 us" : "~13.8 us");
        assert_false(strstr(printed, "win") || strstr(printed, "undecided"));
        snprintf(text, sizeof text, "%s --json", commands[i]);
        assert_int_equal(run_kpick(text), 0);
        const char *prediction = NULL, *verdict = NULL, *standing = NULL;
        double time_ns = 0;
        assert_unpacks(printed_json(), "{s:[{s:n, s:s, s:s, s:[{s:s, s:F}]}!]}", "decisions",
                       "winner", "prediction", &prediction, "verdict", &verdict, "impls", "state",
                       &standing, "predicted_ns", &time_ns);
        assert_string_equal(prediction, "packed");
        assert_string_equal(verdict, "predicted");
        assert_string_equal(standing, "untried");
    }
    write_edited(PREDICTIONS, "\"prediction\":\"packed\"", "\"prediction\":\"none\"");
    assert_int_equal(run_kpick("explain edited.json"), 2);
    assert_contains(complained, "\"prediction\" must name one of the impls");
}

TEST(a_race_that_an_impl_sat_out_replays_and_a_prediction_has_none)
{
    assert_int_equal(run_kpick("explain " PREDICTIONS " --shape 32,8"), 0);
    assert_contains(printed, "naive   ~755 us");
    assert_int_equal(run_kpick("replay " PREDICTIONS), 0);
    assert_string_equal(printed, "2 predicted: a prediction has nothing to replay\n"
                                 "holds: 3 the same, 0 different, 2 with no race to replay\n");
}

static void multiply_samples(int entrant, size_t how_many, double factor)
{
    json_t *file = json_load_file("run.json", 0, NULL), *rows = NULL;
    assert_unpacks(file, "{s:[{s:{s:o}}]}", "decisions", "race", "rows", &rows);
    for (size_t i = 0; i < json_array_size(rows) && how_many > 0; i++) {
        json_t *row = json_array_get(rows, i);
        if (json_integer_value(json_array_get(row, 0)) != entrant)
            continue;
        json_array_set_new(row, 1, json_real(factor * json_number_value(json_array_get(row, 1))));
        how_many--;
    }
    assert_int_equal(json_dump_file(file, "edited.json", JSON_INDENT(1) | JSON_SORT_KEYS), 0);
    json_decref(file);
}

TEST(any_edit_fails_a_replay_but_reformatting_does_not)
{
    assert_int_equal(run_kpick("stress --trace traces/idle.csv --runs 1 --evidence run.json"), 0);
    multiply_samples(1, 0, 1);
    assert_int_equal(run_kpick("replay edited.json"), 0);
    multiply_samples(1, 1, 1.5);
    assert_int_equal(run_kpick("replay edited.json"), 1);
    assert_contains(printed, "the samples were changed after the race");
    multiply_samples(0, 100, 2);
    assert_int_equal(run_kpick("replay edited.json"), 1);
    assert_contains(printed, "these samples leave \"slow\" slower at");
    multiply_samples(1, 100, 100);
    assert_int_equal(run_kpick("replay edited.json --json"), 1);
    assert_contains(printed, "\"result\": \"different\"");
    write_edited("run.json", "\"winner\":\"fast\"", "\"winner\":\"slow\"");
    assert_int_equal(run_kpick("replay edited.json"), 1);
    assert_contains(printed, "make \"fast\" the winner, not \"slow\"");
    write_edited("run.json", "\"verdict\":\"clear\"", "\"verdict\":\"tie\"");
    assert_int_equal(run_kpick("replay edited.json"), 1);
    assert_contains(printed, "the verdict \"clear\", not \"tie\"");
    json_t *file = json_load_file("run.json", 0, NULL);
    json_t *impls = json_object_get(json_array_get(json_object_get(file, "decisions"), 0), "impls");
    json_object_set_new(find_by(impls, "name", "slow"), "estimate_ns", json_integer(9));
    assert_int_equal(json_dump_file(file, "edited.json", 0), 0);
    json_decref(file);
    assert_int_equal(run_kpick("replay edited.json"), 1);
    assert_contains(printed, "these samples leave \"slow\" slower at");
}

TEST(a_bom_and_crlf_change_nothing)
{
    static char plain[sizeof printed];
    assert_int_equal(run_kpick("explain " FIXTURE), 0);
    memcpy(plain, printed, sizeof plain);
    char *end = stpcpy(text, "\xEF\xBB\xBF");
    for (const char *at = read_file(FIXTURE); *at; *end++ = *at++)
        if (*at == '\n')
            *end++ = '\r';
    write_file("windows.json", text, (size_t)(end - text));
    assert_int_equal(run_kpick("explain windows.json"), 0);
    assert_string_equal(printed, plain);
}

static void assert_unreadable(const char *path, const char *cause)
{
    char arguments[64];
    snprintf(arguments, sizeof arguments, "replay %s", path);
    assert_int_equal(run_kpick(arguments), 2);
    assert_contains(complained, path);
    assert_contains(complained, cause);
    assert_string_equal(printed, "");
}

TEST(damaged_newer_and_foreign_files_are_refused_with_the_cause)
{
    static const char *const edits[][3] = {
        {"\"kpick_evidence\":1", "\"kpick_evidence\":2", "its format is 2"},
        {"\"kpick_evidence\"", "\"kpick_cache\"", "not an evidence file"},
        {"\"decisions\"", "\"others\"", "\"decisions\" must be a list"},
        {"\"shape\":[64", "\"shape\":[6.4", "decision 1: \"shape\" must hold integers"},
        {"\"shape\":[64", "\"shape\":[;", "line 3 is not valid JSON"},
        {"\"winner\":\"fast\"", "\"winner\":\"none\"", "must name one of the impls"},
        {"\"rows\":[", "\"rows\":[[3,1,0,1,1,0],",
         "\"entrant\" must be a whole number from 0 to 2"},
        {"\"rows\":[", "\"rows\":[[0,1],", "6 or 8 items"},
        {"\"fallback\":0", "\"fallback\":9", "among its entrants"},
        {"\"flops\":512000", "\"flops\":-1", "not negative"},
        {"\"shares\"", "\"x\":1}{\"shares\"", "more follows"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        write_edited(FIXTURE, edits[i][0], edits[i][1]);
        assert_unreadable("edited.json", edits[i][2]);
    }
    snprintf(text, sizeof text, "%s", read_file(FIXTURE));
    for (size_t length = strlen(text) - 2; length > 200; length -= 181) {
        write_file("cut.json", text, length);
        assert_unreadable("cut.json", "it is cut short");
    }
    assert_unreadable("traces/idle.csv", "not an evidence file");
    assert_unreadable("/dev/zero", "not an evidence file");
    assert_unreadable("/dev/null", "it is empty");
    assert_unreadable("traces", "Is a directory");
    assert_int_equal(truncate("cut.json", 3LL << 29), 0);
    assert_unreadable("cut.json", "over the limit of 1024 MiB");
}

/* Of each decision in turn, whether or not an impl sat its race out. */
TEST(a_changed_margin_fails_a_replay)
{
    static const double factors[] = {0, 0.99, 1.01};
    json_t *file = json_load_file(PREDICTIONS, 0, NULL), *decision;
    size_t index, raced = 0;
    json_array_foreach(json_object_get(file, "decisions"), index, decision)
    {
        double margin = json_number_value(json_object_get(decision, "margin"));
        if (strcmp(text_of(decision, "source"), "raced") != 0)
            continue;
        raced++;
        for (size_t i = 0; i < COUNT_OF(factors); i++) {
            json_object_set_new(decision, "margin", json_real(factors[i] * margin));
            assert_int_equal(json_dump_file(file, "edited.json", 0), 0);
            assert_int_equal(run_kpick("replay edited.json"), 1);
            assert_contains(printed, "these samples give the margin");
            assert_contains(printed, "2 the same, 1 different");
        }
        json_object_set_new(decision, "margin", json_real(margin));
    }
    json_decref(file);
    assert_int_equal(raced, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(the_first_format_opens_and_is_explained),
        cli_test(a_choice_that_is_not_in_the_file_lists_those_that_are),
        cli_test(a_tuning_replays_and_its_cached_decisions_are_no_pass),
        cli_test(cases_that_were_never_reached_are_in_the_file_too),
        cli_test(a_prediction_is_called_nothing_else),
        cli_test(a_race_that_an_impl_sat_out_replays_and_a_prediction_has_none),
        cli_test(any_edit_fails_a_replay_but_reformatting_does_not),
        cli_test(a_bom_and_crlf_change_nothing),
        cli_test(damaged_newer_and_foreign_files_are_refused_with_the_cause),
        cli_test(a_changed_margin_fails_a_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
