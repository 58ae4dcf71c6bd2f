/* The log of shapes that `kpick tune --shapes` reads. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/scratch.h"
#include "cache/shape_log.h"

#define SHAPES "logs/shapes.csv"

static shape_log *open_log(const char *path)
{
    static const logger log = {.write = record_log, .level = KPICK_LOG_WARNING};
    logged = (log_record){0};
    shape_log *shapes;
    assert_ok(shape_log_open(path, &log, &shapes));
    return shapes;
}

TEST(each_shape_is_a_line_of_csv)
{
    shape_log *shapes = open_log(SHAPES);
    assert_int_equal(access("logs", F_OK), -1);
    shape_log_add(shapes, "sgemm", (int64_t[]){64, 3072, 768}, 3, 0);
    shape_log_add(shapes, "größe", NULL, 0, 0);
    shape_log_add(shapes, "a \"b\";c", (int64_t[]){INT64_MIN}, 1, 0);
    shape_log_add(shapes, "#1", NULL, 0, 0);
    shape_log_add(shapes, "3x3", (int64_t[]){1}, 1, 0);
    assert_string_equal(read_text(SHAPES), "sgemm,64,3072,768\ngröße\n"
                                           "\"a \"\"b\"\";c\",-9223372036854775808\n"
                                           "\"#1\"\n\"3x3\",1\n");
    write_text(SHAPES, "typed,1");
    shape_log_add(shapes, "op", (int64_t[]){2}, 1, 12);
    assert_string_equal(read_text(SHAPES), "typed,1\nop,2,calls=12\n");
    shape_log_close(shapes);
    shape_log_close(NULL);
}

TEST(the_longest_line_is_whole)
{
    char op[KPICK_MAX_NAME + 1] = "";
    memset(op, '"', KPICK_MAX_NAME);
    int64_t shape[KPICK_MAX_RANK];
    for (size_t i = 0; i < KPICK_MAX_RANK; i++)
        shape[i] = INT64_MIN;
    shape_log *shapes = open_log(SHAPES);
    shape_log_add(shapes, op, shape, KPICK_MAX_RANK, UINT64_MAX);
    shape_log_close(shapes);
    assert_int_equal(strlen(read_text(SHAPES)), 2 * KPICK_MAX_NAME + 2 + 21 * KPICK_MAX_RANK +
                                                    strlen(",calls=18446744073709551615\n"));
}

enum { PROCESSES = 16, THREADS = 2, EACH = 100 };
static shape_log *shared_log;

static void *add_from_thread(void *writer)
{
    for (int64_t i = 0; i < EACH; i++)
        shape_log_add(shared_log, "op", (int64_t[]){*(int64_t *)writer * EACH + i}, 1, 0);
    return NULL;
}

static void add_from_process(int process)
{
    pthread_t threads[THREADS];
    int64_t writers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        writers[i] = process * THREADS + i;
        child_check(pthread_create(&threads[i], NULL, add_from_thread, &writers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    child_check(logged.warnings == 0);
}

TEST(threads_of_many_processes_lose_and_mix_no_line)
{
    shared_log = open_log(SHAPES);
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        children[i] = start_child(add_from_process, i);
    for (int i = 0; i < PROCESSES; i++)
        assert_int_equal(wait_for(children[i]), 0);
    shape_log_close(shared_log);

    int seen[PROCESSES * THREADS * EACH] = {0};
    for (const char *at = read_text(SHAPES); *at; at += strspn(at, "\n")) {
        assert_memory_equal(at, "op,", 3);
        char *end;
        long number = strtol(at + 3, &end, 10);
        assert_in_range(number, 0, COUNT_OF(seen) - 1);
        assert_int_equal(*end, '\n');
        seen[number]++;
        at = end;
    }
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        assert_int_equal(seen[i], 1);
}

static void assert_warns_once(const char *path, const char *cause)
{
    shape_log *shapes = open_log(path);
    for (int repeat = 0; repeat < 3; repeat++)
        shape_log_add(shapes, "op", NULL, 0, 0);
    shape_log_close(shapes);
    assert_int_equal(logged.warnings, 1);
    assert_contains(logged.warning, path);
    assert_contains(logged.warning, cause);
}

TEST(trouble_costs_one_warning)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_warns_once("pipe", "it is not a regular file");
    write_text(CACHE, LINE(0) "\n");
    assert_warns_once(CACHE "/below", "Not a directory");
    assert_warns_once(CACHE, "it is a cache");
    assert_string_equal(read_text(CACHE), LINE(0) "\n");
    write_text("full", "");
    assert_int_equal(truncate("full", SHAPE_LOG_MAX_BYTES), 0);
    assert_warns_once("full", "the limit of 16 MiB");
}

static void add_past_size_limit(int most_bytes)
{
    shape_log *shapes = open_log(SHAPES);
    child_check(setrlimit(RLIMIT_FSIZE, &(struct rlimit){most_bytes, most_bytes}) == 0);
    for (int repeat = 0; repeat < 3; repeat++)
        shape_log_add(shapes, "op", (int64_t[]){123456}, 1, 0);
    child_check(logged.warnings == 1);
}

TEST(a_limit_on_file_size_kills_nothing_and_cuts_no_shape_short)
{
    assert_int_equal(wait_for(start_child(add_past_size_limit, 16)), 0);
    assert_string_equal(read_text(SHAPES), "op,123456\n");
}

TEST(no_name_is_a_formula_to_a_spreadsheet)
{
    static const char *const names[] = {"=1+1", "+a", "-a", "@a b", "'=a", "'a", "a=b"};
    shape_log *shapes = open_log(SHAPES);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        shape_log_add(shapes, names[i], NULL, 0, 0);
    shape_log_close(shapes);
    assert_string_equal(read_text(SHAPES), "'=1+1\n'+a\n'-a\n\"'@a b\"\n''=a\n'a\na=b\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_shape_is_a_line_of_csv),
        scratch_test(the_longest_line_is_whole),
        scratch_test(threads_of_many_processes_lose_and_mix_no_line),
        scratch_test(trouble_costs_one_warning),
        scratch_test(a_limit_on_file_size_kills_nothing_and_cuts_no_shape_short),
        scratch_test(no_name_is_a_formula_to_a_spreadsheet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
