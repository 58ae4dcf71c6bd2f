/* A shipped cache, imports and exports, no file at all, and the default file. */
#include <stdlib.h>
#include <unistd.h>

#include "cache/handle.h"
#include "cache/scratch.h"

#define SHIPPED "shipped.jsonl"
#define NEWER "{\"kpick_cache\":2,\"later\":1.50}\n"
#define ELSEWHERE LINE_HEAD(0) ",\"clock\":\"wall\",\"device\":\"other\",\"note\":1}\n"

static void assert_exports(cache *store, const char *expected)
{
    char *text;
    size_t size;
    assert_ok(cache_export(store, &text, &size));
    assert_int_equal(size, strlen(text));
    assert_string_equal(without_seals(text), expected);
    free(text);
}

static void import(cache *store, const char *text)
{
    assert_ok(cache_import(store, text, strlen(text)));
}

TEST(with_no_path_decisions_stay_in_memory)
{
    cache *store = open_cache(NULL);
    assert_exports(store, "");
    for (int repeat = 0; repeat < 40; repeat++)
        put_number(store, 1, "a");
    assert_string_equal(winner_of(store, 1), "a");
    assert_exports(store, LINE(1) "\n");
    cache_close(store);
    assert_int_equal(logged.warnings, 0);
}

TEST(a_shipped_cache_answers_last_and_is_never_written_or_copied)
{
    static const char shipped[] = LINE(0) "\n" LINE(1) "\n" LINE(2) "\njunk";
    write_text(SHIPPED, shipped);
    cache *store = open_cache(CACHE);
    put_number(store, 0, "b");
    cache_close(store);

    store = open_cache(CACHE);
    assert_ok(cache_add_shipped(store, SHIPPED));
    assert_contains(logged.warning, SHIPPED ": line 4 is not a JSON object");
    for (int repeat = 0; repeat < 40; repeat++)
        put_number(store, 1, "b");
    assert_string_equal(winner_of(store, 0), "b");
    assert_string_equal(winner_of(store, 1), "b");
    assert_string_equal(winner_of(store, 2), "a");
    example key;
    make_example(&key, 2, NULL)->tag = "new";
    assert_false(cache_find(store, &key.decision));
    assert_contains(logged.debug, "the tag differs");
    cache_close(store);
    assert_int_equal(logged.warnings, 1);

    assert_string_equal(read_text(SHIPPED), shipped);
    assert_true(count_lines(CACHE) < 40);
    assert_int_equal(count_found(CACHE, 3), 2);
}

TEST(an_unusable_shipped_cache_costs_one_warning)
{
    static const char *const cases[][2] = {
        {"missing", "shipped cache missing is not used: No such file"},
        {".", "Is a directory"},
        {"notes", "line 1 is not an entry"},
    };
    write_text("notes", "to do\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cache *store = open_cache(CACHE);
        assert_ok(cache_add_shipped(store, cases[i][0]));
        put_number(store, (int64_t)i, "a");
        cache_close(store);
        assert_int_equal(logged.warnings, 1);
        assert_contains(logged.warning, cases[i][1]);
    }
    assert_int_equal(count_found(CACHE, 3), 3);
    assert_int_equal(access("missing", F_OK), -1);
}

TEST(an_import_replaces_entries_and_reaches_no_file)
{
    cache *store = open_cache(CACHE);
    put_number(store, 0, "b");
    import(store, "\xEF\xBB\xBF" LINE(0) "\r\n{cut\n" LINE(1));
    assert_int_equal(logged.warnings, 1);
    assert_contains(logged.warning, "imported from memory: line 2 is cut short");
    assert_string_equal(winner_of(store, 0), "a");
    for (int repeat = 0; repeat < 40; repeat++)
        put_number(store, 2, "a");
    cache_close(store);

    store = open_cache(CACHE);
    assert_string_equal(winner_of(store, 0), "b");
    assert_string_equal(winner_of(store, 1), "");
    cache_close(store);
}

TEST(an_import_refuses_what_is_no_cache_and_takes_a_closing_nul)
{
    cache *store = open_cache(NULL);
    assert_refused(cache_import(store, "m,n\n1,2\n", 8), KPICK_ERROR_INVALID, "is no cache");
    assert_refused(cache_import(store, "", FILE_MAX_BYTES + 1), KPICK_ERROR_LIMIT, "128 MiB");
    assert_ok(cache_import(store, NULL, 0));
    assert_ok(cache_import(store, LINE(0), sizeof LINE(0)));
    assert_exports(store, LINE(0) "\n");
    assert_int_equal(logged.warnings, 0);
    cache_close(store);
}

TEST(an_export_holds_every_layer_machine_and_format_once)
{
    static const char all[] = LINE(0) "\n" ELSEWHERE LINE(1) "\n" NEWER LINE(2) "\n" LINE(3) "\n";
    write_text(SHIPPED, LINE(0) "\n" LINE(1) "\n" NEWER);
    write_text(CACHE, ELSEWHERE LINE(1) "\njunk\n" NEWER);
    cache *store = open_cache(CACHE);
    assert_ok(cache_add_shipped(store, SHIPPED));
    put_number(store, 3, "b");
    import(store, LINE(2));
    put_number(store, 3, "a");
    assert_exports(store, all);
    cache_close(store);

    store = open_cache(NULL);
    import(store, all);
    assert_exports(store, all);
    cache_close(store);
}

TEST(the_default_path_follows_the_environment)
{
    setenv("KPICK_CACHE", "mine.jsonl", 1);
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    setenv("HOME", "/home/a b", 1);
    assert_string_equal(kpick_default_cache_path(), "mine.jsonl");
    setenv("KPICK_CACHE", "", 1);
    assert_string_equal(kpick_default_cache_path(), "/xdg/kpick/cache.jsonl");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_string_equal(kpick_default_cache_path(), "/home/a b/.cache/kpick/cache.jsonl");

    char too_long[PATH_MAX] = "";
    setenv("HOME", memset(too_long, '/', sizeof too_long - 1), 1);
    assert_null(kpick_default_cache_path());
    unsetenv("HOME");
    assert_null(kpick_default_cache_path());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(with_no_path_decisions_stay_in_memory),
        scratch_test(a_shipped_cache_answers_last_and_is_never_written_or_copied),
        scratch_test(an_unusable_shipped_cache_costs_one_warning),
        scratch_test(an_import_replaces_entries_and_reaches_no_file),
        scratch_test(an_import_refuses_what_is_no_cache_and_takes_a_closing_nul),
        scratch_test(an_export_holds_every_layer_machine_and_format_once),
        cmocka_unit_test(the_default_path_follows_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
