/* The crossovers of kpick explain, on made-up evidence whose answers are known. */
#include <kpick/evidence.h>
#include <math.h>
#include <stdlib.h>

#include "cli/launch.h"
#include "simulate/loads.h"

enum { IMPLS = 3 };

static json_t *decisions;
static const char *shape_names, *device;
static bool predicts;

static void start(const char *names, bool with_predictions)
{
    decisions = json_array();
    shape_names = names;
    device = "one";
    predicts = with_predictions;
}

/* A time of 0 is an unsupported impl's. */
static void add(int m, int n, double row_ns, double skinny_ns, double packed_ns)
{
    static const char *const names[IMPLS] = {"row", "skinny", "packed"};
    const double times[IMPLS] = {row_ns, skinny_ns, packed_ns};
    size_t best = 0;
    for (size_t i = 0; i < IMPLS; i++)
        best = times[i] > 0 && (times[best] == 0 || times[i] < times[best]) ? i : best;
    json_t *impls = json_array();
    for (size_t i = 0; i < IMPLS; i++) {
        const char *state = times[i] == 0 ? "unsupported"
                            : predicts    ? "untried"
                            : i == best   ? "winner"
                                          : "slower";
        json_array_append_new(impls, json_pack("{ss ss ss sf si si si si si si}", "name", names[i],
                                               "state", state, "reason", "",
                                               predicts ? "predicted_ns" : "estimate_ns", times[i],
                                               "failure_code", 0, "trials", 0, "samples", 0,
                                               "disturbed", 0, "impossible", 0, "declines", 0));
    }
    json_array_append_new(
        decisions,
        json_pack("{ss s[ii] s[ii] ss* ss ss ss ss ss ss so s{} s[]}", "op", "gemm", "shape", m, n,
                  "bucket", m, n, "shape_names", shape_names, "arch", "cpu", "device", device,
                  "clock", "wall", predicts ? "prediction" : "winner", names[best], "verdict",
                  predicts ? "undecided" : "clear", "source", predicts ? "predicted" : "cached",
                  "impls", impls, "validity", "warnings"));
}

/* The times are powers of m, which cross at 6.5 and 40.5. */
static void add_usual(int m, int n)
{
    add(m, n, n * m / sqrt(6.5), n * sqrt(m), n * sqrt(40.5));
}

/* Gives the sentences. */
static const char *explain(void)
{
    json_t *file = json_pack("{si ss s{} so}", "kpick_evidence", 1, "version", "0", "environment",
                             "decisions", decisions);
    assert_int_equal(json_dump_file(file, "run.json", 0), 0);
    json_decref(file);
    assert_int_equal(run_kpick("explain run.json"), 0);
    const char *heading = strstr(printed, "Crossovers:\n");
    assert_non_null(heading);
    return heading + strlen("Crossovers:\n");
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static const char *explain_a_tuning(const char *names)
{
    start(names, false);
    for (int m = 256; m >= 1; m /= 4)
        add_usual(m, 768);
    return explain();
}

TEST(a_crossover_between_measured_shapes_is_estimated)
{
    assert_string_equal(
        explain_a_tuning(" m , n"),
        "  gemm with n = 768: row wins up to m = 6, skinny up to m = 40, then packed "
        "(estimated between 5 measured shapes, m from 1 to 256)\n");
    assert_int_equal(run_kpick("explain run.json --json"), 0);
    int up_to = 0, estimated = 0;
    assert_unpacks(printed_json(), "{s:[{s:[{s:i}], s:b}!]}", "crossovers", "stretches", "up_to",
                   &up_to, "estimated", &estimated);
    assert_true(up_to == 6 && estimated);
    assert_int_equal(run_kpick("explain run.json --shape 4,768"), 0);
    assert_null(strstr(printed, "Crossovers"));
}

TEST(integers_are_numbered_unless_each_has_a_name)
{
    static const char *const names[] = {NULL, "", "m", "m,n,k", "m, "};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_contains(explain_a_tuning(names[i]),
                        "integer 2 = 768: row wins up to integer 1 = 6");
}

TEST(devices_stay_apart_and_the_costlier_comes_first)
{
    start("m,n", false);
    add_usual(4, 8);
    add_usual(16, 8);
    device = "two";
    add(4, 8, 9000, 9000, 1000);
    add(16, 8, 9000, 9000, 2000);
    const char *said = explain();
    assert_ptr_equal(strstr(said, "  gemm on two (cpu) with n = 8: packed wins at every m ("),
                     said);
    assert_contains(said, "gemm on one (cpu) with n = 8: row wins up to m = 6, then skinny (");
}

TEST(an_impl_keeps_to_the_sizes_that_it_is_known_to_serve)
{
    start("m,n", false);
    add(4, 8, 10, 50, 90);
    add(16, 8, 0, 60, 0);
    add(64, 8, 0, 200, 100);
    assert_contains(explain(), "row wins up to m = 4, skinny up to m = 63, then packed");
}

TEST(thousands_of_predictions_take_a_few_lines)
{
    start("m,n", true);
    for (int n = 1; n <= 8; n++) {
        for (int m = 1; m <= 1000; m++) {
            /* From 41 on, skinny flickers around packed, and is 5% ahead on every 64th m. */
            double packed_ns = 1000.0 * n * m, flicker = m % 64 ? 0.99 + 0.04 * (m % 2) : 0.95;
            add(m, n, packed_ns * (m <= 40 ? 0.5 : 2), packed_ns * flicker, packed_ns);
        }
    }
    const char *said = explain();
    assert_contains(printed, "8000 predicted shapes are not listed");
    assert_int_equal(count_lines(printed), 8);
    assert_ptr_equal(strstr(said,
                            "  gemm with n = 8: row is predicted to be fastest up to m = 40, then "
                            "packed (1000 predicted shapes, m from 1 to 1000; smoothed)\n"),
                     said);
    assert_null(strstr(printed, "win"));
}

/* No two shapes share an integer. Row is unsupported between the two sizes. */
static const char *explain_scattered(int gap_from, int gap_to)
{
    start("m,n", false);
    for (int i = 0, m = 10; i < 40; i++, m += m / 8) {
        int n = 100 + i * 17 % 40 * 10;
        add(m, n, m >= gap_from && m <= gap_to ? 0 : n * m, 0, n * 200.0);
    }
    return explain();
}

static long number_after(const char *text, const char *words)
{
    assert_contains(text, words);
    return strtol(strstr(text, words) + strlen(words), NULL, 10);
}

#define ROW_LEADS "gemm with n = 300: row is predicted to be fastest up to m = "

TEST(scattered_shapes_are_walked_by_a_model)
{
    const char *said = explain_scattered(0, 0);
    assert_in_range(number_after(said, ROW_LEADS), 180, 220);
    assert_contains(said, ", then packed (estimated by a model of 40 scattered shapes, m from 10");
}

TEST(a_model_names_no_impl_where_it_is_unsupported)
{
    assert_contains(explain_scattered(50, 9999), ROW_LEADS "46, then packed");
    const char *said = explain_scattered(30, 90);
    assert_in_range(number_after(said, ROW_LEADS), 26, 30);
    assert_in_range(number_after(said, ", packed up to m = "), 78, 100);
}

TEST(a_live_program_is_explained_and_replayed)
{
    program load;
    program_stage stage;
    assert_true(load_make(LOAD_PROMPTS, 1, &load));
    assert_ok(program_open(&load, (program_terms){.seed = 1, .jitter = 0.03}, &stage));
    for (size_t i = 0; i < load.call_count; i++)
        assert_ok(program_call(&stage, &load.shapes[load.calls[i]]));
    /* The calls alone may race no shape, and leave nothing to replay. */
    program_shape raced = load.shapes[0];
    assert_ok(kpick_tune(stage.op, raced.shape, &raced));
    assert_ok(kpick_evidence_save(stage.context, "run.json"));
    kpick_context_destroy(stage.context);
    program_free(&load);
    assert_int_equal(run_kpick("explain run.json"), 0);
    assert_contains(printed, "integer 2 = 768, integer 3 = 3072: ");
    assert_contains(printed, "is predicted to be fastest up to integer 1 = ");
    assert_int_equal(run_kpick("replay run.json"), 0);
    assert_contains(printed, " 0 different");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(a_crossover_between_measured_shapes_is_estimated),
        cli_test(integers_are_numbered_unless_each_has_a_name),
        cli_test(devices_stay_apart_and_the_costlier_comes_first),
        cli_test(an_impl_keeps_to_the_sizes_that_it_is_known_to_serve),
        cli_test(thousands_of_predictions_take_a_few_lines),
        cli_test(scattered_shapes_are_walked_by_a_model),
        cli_test(a_model_names_no_impl_where_it_is_unsupported),
        cli_test(a_live_program_is_explained_and_replayed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
