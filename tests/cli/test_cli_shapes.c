/* Shapes files, as `kpick tune --dry-run` reads them. */
#include <stdio.h>
#include <unistd.h>

#include "cache/shape_log.h"
#include "cli/launch.h"

#define LIST "tune --dry-run --shapes in.csv"
#define ODD_NAME "a \"b\"; #\u00E9\u754C\U0001F600"

static const char EXPECTED[] = "  op     shape            calls\n"
                               "  sgemm  {64, 3072, 768}      2\n"
                               "  sgemm  {1, 768, 768}        1\n";

static int list(const char *text, const char *arguments)
{
    write_file("in.csv", text, strlen(text));
    return run_kpick(arguments);
}

static void link_plugin(void)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/tests/cli/libfaulty_plugin.so", build_folder);
    assert_int_equal(symlink(path, "odd.so"), 0);
}

TEST(every_spelling_reads_the_same)
{
    static const char *const files[] = {
        "sgemm,64,3072,768\nsgemm,1,768,768\nsgemm,64,3072,768\n",
        "m;n;k\r\n64;3072;768;;\r\n;;\r\n1;768;768\r\n64;3072;768",
        ("\xEF\xBB\xBF\"op\",\"m\",\"n\",\"k\"\r\"sgemm\",\"64\",\"3072\",\"768\"\r"
         "\"sgemm\",1,768,768\r\"sgemm\",64.0,3072.0,768.0\r"),
        "My layers\n\nm\tn\tk\n64\t3072\t768\n1\t768\t768\nm\tn\tk\n64\t3072\t768\n",
        "# sizes, \"big ones\n  64  3072 768 # MLP\n#1,2,3\n1 768 768\nsgemm 64 3072 768\n",
        "64x3072x768\nsgemm: 1 X 768 X 768\nsgemm,64\u00D73072\u00D7768\n",
        "sgemm {64, 3072, 768}\n\"(1, 768, 768)\"\n\"64x3072x768\"\n",
        ",m,n,k\n,64,3072,768\n,1,768,768\n,\"64\",\"3072\",\"768\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        int status = list(files[i], LIST);
        assert_string_equal(complained, "");
        assert_string_equal(printed, EXPECTED);
        assert_int_equal(status, 0);
    }
    assert_int_equal(
        run_kpick("tune --dry-run --shape 64x3072x768 --shape sgemm,1,768,768 --shape 64,3072,768"),
        0);
    assert_string_equal(printed, EXPECTED);
}

TEST(comments_and_pasted_spaces_change_nothing)
{
    assert_int_equal(list("sgemm,8,9,10\n", LIST), 0);
    char plain[256];
    snprintf(plain, sizeof plain, "%.200s", printed);
    static const char *const files[] = {"sgemm,8,9,10#note\n", "sep=;\nsgemm;8;9;10\n",
                                        "\t#sgemm,1,2,3\nsgemm,8,9,10, # note\n",
                                        "sgemm,\u00A08,\u00A09,\u00A010\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(list(files[i], LIST), 0);
        assert_string_equal(printed, plain);
    }
}

TEST(a_ranges_calls_are_shared_among_its_cases)
{
    assert_int_equal(list("sgemm,1..64,8,8,calls=1000\n", LIST " --json"), 0);
    double first, last;
    assert_unpacks(printed_json(), "{s:[{s:F}, {s:F}!]}", "cases", "calls", &first, "calls", &last);
    assert_true(first == 500 && last == 500);
}

TEST(a_name_may_be_quoted_and_utf16_is_named)
{
    static const char text[] = "\uFEFF\"a \"\"b\"\"; #\u00E9\u754C\U0001F600\"\t7\r\n";
    link_plugin();
    write_file("in.csv", text, strlen(text));
    assert_int_equal(run_kpick(LIST " --plugin odd.so"), 0);
    assert_contains(printed, ODD_NAME "  {7}");
    write_file("in.csv", (const char *)u"\uFEFF8,8\r\n", 12);
    assert_int_equal(run_kpick(LIST), 2);
    assert_contains(complained, "in.csv:1: a zero byte, as in UTF-16");
}

TEST(a_shape_log_reads_back)
{
    static const struct {
        const char *op;
        size_t rank;
    } logged[] = {{"flush", 0}, {ODD_NAME, 1}, {"3x3", 2},   {"conv(1)|x", 2},
                  {"=1+1", 1},  {"-1", 1},     {"'@a b", 1}, {"'tis", 1}};
    static const int64_t shape[] = {INT64_MIN, INT64_MAX};
    shape_log *log;
    assert_ok(shape_log_open("in.csv", &(logger){0}, &log));
    for (size_t i = 0; i < 2 * COUNT_OF(logged); i++)
        shape_log_add(log, logged[i / 2].op, shape, logged[i / 2].rank, 0);
    shape_log_close(log);

    link_plugin();
    assert_int_equal(run_kpick(LIST " --plugin odd.so --json"), 0);
    json_t *cases = json_object_get(printed_json(), "cases");
    assert_int_equal(json_array_size(cases), COUNT_OF(logged));
    for (size_t i = 0; i < COUNT_OF(logged); i++) {
        json_t *entry = find_by(cases, "op", logged[i].op), *read = json_object_get(entry, "shape");
        assert_true(json_number_value(json_object_get(entry, "calls")) == 2);
        assert_int_equal(json_array_size(read), logged[i].rank);
        for (size_t j = 0; j < logged[i].rank; j++)
            assert_int_equal(json_integer_value(json_array_get(read, j)), shape[j]);
    }
}

TEST(counts_of_calls_add_up)
{
    assert_int_equal(list("sgemm,64,3072,768,calls=2\nsgemm;1;768;768;CALLS=1;\n", LIST), 0);
    assert_string_equal(printed, EXPECTED);
    assert_int_equal(list("saxpy,5\nsaxpy,5,calls=40\nsaxpy,5,calls=9\n", LIST), 0);
    assert_contains(printed, "{5}       50");
}

TEST(a_range_starts_as_its_corners)
{
    assert_int_equal(run_kpick("tune --dry-run --op sgemm --shape 1..512,2304,8..9 --json"), 0);
    assert_int_equal(json_array_size(json_object_get(printed_json(), "cases")), 4);
    assert_int_equal(run_kpick("tune --op attention --shape 1..2,1..2,1..2,1..2,0..1"), 2);
    assert_contains(complained, "limit of 4 ranges");
}

TEST(op_chooses_lines_and_names_the_op_of_bare_shapes)
{
    assert_int_equal(list("mine,1\nsaxpy,5\nrmsnorm,2,3\n", LIST " --op saxpy"), 0);
    assert_string_equal(printed, "  op     shape  calls\n  saxpy  {5}        1\n");
    assert_contains(complained, "in.csv:1: skipping \"mine\"");
    assert_int_equal(list("rmsnorm,2,3\n", LIST " --op saxpy"), 2);
    assert_contains(complained, "an op that --op names");

    assert_int_equal(list("1,768\n2,768\n3,768\n", LIST " --op rmsnorm"), 0);
    assert_contains(printed, "rmsnorm  {3, 768}");

    link_plugin();
    assert_int_equal(list("4,5\n", LIST " --plugin odd.so"), 2);
    assert_contains(complained, "choose with --op from 3x3, conv(1)|x");
    assert_int_equal(list("4,5\n", LIST " --plugin odd.so --op 3x3"), 0);
    assert_contains(printed, "3x3  {4, 5}");
}

TEST(what_could_be_misread_is_refused_by_line)
{
    static const char *const cases[][2] = {
        {"1,024,768\n", "in.csv:1: \"024\" starts with a zero"},
        {"8\n1.024\n", "in.csv:2: \"1.024\" is no plain integer"},
        {"1.000;768\n", "in.csv:1: \"1.000\" is no plain integer"},
        {"\"1,536\",768\n", "in.csv:1: \"1,536\" is no plain integer"},
        {"768,\"1,536\"\n", "in.csv:1: \"1,536\" is no plain integer"},
        {"1,536;768\n", "in.csv:1: two kinds of separator"},
        {"1 536\t768\n", "in.csv:1: two kinds of separator"},
        {"64,768\n1,536,768\n", "in.csv:2: 3 integers, where line 1 has 2"},
        {"1.02E+03\n", "in.csv:1: \"1.02E+03\" is no plain integer"},
        {"9..3\n", "in.csv:1: a range goes up"},
        {"3,calls=x\n", "in.csv:1: \"x\" is no integer"},
        {"4k\n", "in.csv:1: \"4k\" is no plain integer"},
        {"0x40\n", "in.csv:1: \"0x40\" may be hexadecimal"},
        {"9223372036854775808\n", "in.csv:1: \"9223372036854775808\" does not fit"},
        {"64,,768\n", "in.csv:1: the field after integer 1 is empty"},
        {"64x768x\n", "in.csv:1: no integer follows the x"},
        {"m,n,k\n64,768,\n", "in.csv:2: 2 integers, where the header names 3"},
        {"sgemm,1,2\n", "in.csv:1: 2 integers, where sgemm takes 3"},
        {"sgemm\nsaxpy,1\n", "in.csv:1: 0 integers, where sgemm takes 3"},
        {"5,6,7,8\n", "in.csv:1: 4 integers, where sgemm takes 3, rmsnorm takes 2"},
        {",rows,width\n0,64,768\n", "in.csv:2: the first column has no name"},
        {"id,rows,width\n7,64,768\n", "in.csv:2: the column \"id\""},
        {"1,64,768\n2,8,768\n3,9,768\n", "in.csv:1: the first column counts up"},
        {"0,1,2\n64,8,8\n", "in.csv:1: this may be a header"},
        {"0,sgemm,1,2,3\n", "in.csv:1: \"sgemm\" is no integer"},
        {"m,k,n\n4,5,6\n", "in.csv:2: columns are read by position"},
        {"8,8\n8,#N/A\n", "in.csv:2: \"#N/A\" is no integer"},
        {"64, 3072, #REF!\n", "in.csv:1: \"#REF!\" is no integer"},
        {"sgemm m=64 n=8 k=8\n8,8\n", "in.csv:1: there is no op \"sgemm m=64"},
        {"8,8\nten,ten\n", "in.csv:2: \"ten\" is no integer"},
        {"\033[2J,8\n", "in.csv:1: there is no op \"?[2J\"; choose from sgemm"},
        {"\"sgemm,1\n", "in.csv:1: a quote is never closed"},
        {"m,n,k\n", "in.csv holds no shapes"},
        {"2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2\n", "in.csv:1: past the limit of 16 integers"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int status = list(cases[i][0], LIST);
        assert_contains(complained, cases[i][1]);
        assert_int_equal(status, 2);
        assert_string_equal(printed, "");
    }
}

TEST(unreadable_and_oversized_files_are_refused)
{
    assert_int_equal(run_kpick(LIST), 2);
    assert_contains(complained, "in.csv: No such file");
    assert_int_equal(run_kpick("tune --shapes /dev/zero"), 2);
    assert_contains(complained, "/dev/zero:1: a zero byte");

    char line[4098];
    snprintf(line, sizeof line, "%4097d", 1);
    assert_int_equal(list(line, LIST), 2);
    assert_contains(complained, "in.csv:1: the line goes past the limit of 4096 bytes");

    FILE *file = fopen("in.csv", "w");
    assert_non_null(file);
    for (int i = 0; i <= 200000; i++)
        fprintf(file, "%d\n", i);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(run_kpick(LIST), 2);
    assert_contains(complained, "in.csv:200001: past the limit of 200000 distinct shapes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cli_test(every_spelling_reads_the_same),
        cli_test(comments_and_pasted_spaces_change_nothing),
        cli_test(a_ranges_calls_are_shared_among_its_cases),
        cli_test(a_name_may_be_quoted_and_utf16_is_named),
        cli_test(a_shape_log_reads_back),
        cli_test(counts_of_calls_add_up),
        cli_test(a_range_starts_as_its_corners),
        cli_test(op_chooses_lines_and_names_the_op_of_bare_shapes),
        cli_test(what_could_be_misread_is_refused_by_line),
        cli_test(unreadable_and_oversized_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
