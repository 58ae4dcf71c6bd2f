/* Each allocation fails in turn: once, and then for good. */
#include <stdio.h>
#include <stdlib.h>

#include "cache/key.h"
#include "cache/lines.h"
#include "cache/scratch.h"
#include "cache/seal.h"
#include "support/allocations.h"

#define NEWER "{\"op\":\"op\",\"kpick_cache\":2}\n"

/* Runs the step until it ends with no failure left to meet. */
static void fail_each_allocation(void (*step)(long index, bool stay_failed, long *attempted))
{
    for (int stay_failed = 0; stay_failed < 2; stay_failed++) {
        long attempted = 1;
        for (long index = 0; index <= attempted; index++)
            step(index, stay_failed, &attempted);
        assert_true(attempted > 5);
    }
}

static long stop_failing(void)
{
    long attempted = allocations_count();
    allocations_fail_at(-1, false);
    return attempted;
}

static void open_step(long index, bool stay_failed, long *attempted)
{
    static const logger log = {.write = record_log, .level = KPICK_LOG_WARNING};
    cache *store;
    allocations_fail_at(index, stay_failed);
    kpick_status status = cache_open(CACHE, &log, &store);
    *attempted = stop_failing();
    assert_string_equal(logged.warning, "");
    if (status != KPICK_OK) {
        assert_refused(status, KPICK_ERROR_NO_MEMORY, "out of memory");
        assert_null(store);
        return;
    }
    for (int number = 0; number < 3; number++)
        assert_string_equal(winner_of(store, number), "a");
    cache_close(store);
}

TEST(opening_loads_every_entry_or_fails)
{
    write_text(CACHE, LINE(0) "\n" LINE(1) "\n" LINE(0) "\n" LINE(2));
    fail_each_allocation(open_step);
}

static void put_step(long index, bool stay_failed, long *attempted)
{
    write_text(CACHE, LINE(0) "\n" NEWER "{junk}\n" LINE(1) LINE(0) "\n");
    cache *store = open_cache(CACHE);
    logged.warnings = 0;
    allocations_fail_at(index, stay_failed);
    put_number(store, 2, "a");
    *attempted = stop_failing();
    assert_string_equal(winner_of(store, 1), "a");
    cache_close(store);

    assert_int_equal(strstr(read_text(CACHE), LINE(2) "\n") == NULL, logged.warnings);
    assert_contains(read_text(CACHE), NEWER);
    if (index >= *attempted)
        assert_string_equal(read_text(CACHE), NEWER LINE(1) "\n" LINE(0) "\n" LINE(2) "\n");
    assert_int_equal(count_found(CACHE, 2), 2);
}

TEST(a_put_that_compacts_drops_no_sound_entry)
{
    fail_each_allocation(put_step);
}

static char two_lines[1024];

static void compact_step(long index, bool stay_failed, long *attempted)
{
    size_t length;
    allocations_fail_at(index, stay_failed);
    char *compacted = lines_compact((text_span){two_lines, strlen(two_lines)}, &length);
    *attempted = stop_failing();
    assert_true(compacted || index < *attempted);
    if (compacted) {
        assert_int_equal(length, strlen(two_lines));
        assert_memory_equal(compacted, two_lines, length);
    }
    free(compacted);
}

/* Jansson can drop the byte at which its token buffer grows, which would make these keys one. */
TEST(tokens_of_any_length_are_read_exactly_or_not_at_all)
{
    static const char format[] =
        "{\"kpick_cache\":1,\"op\":\"%.*s\",\"shape\":[%.*s],\"verdict\":\"tie\",\"impls\":"
        "[[\"a\",\"\",\"winner\",1,1]]," LINE_TAIL "}\n";
    char ones[80];
    memset(ones, '1', sizeof ones);
    for (int length = 2; length < 70; length++) {
        int digits = length < 19 ? length : 1;
        for (int long_op = 0; long_op < 2; long_op++) {
            int letters = long_op ? length : 1;
            int used = snprintf(two_lines, 512, format, letters, ones, long_op ? 1 : digits, ones);
            snprintf(two_lines + used, 512, format, letters - long_op, ones,
                     long_op ? 1 : digits - 1, ones);
            fail_each_allocation(compact_step);
        }
    }
}

static void find_step(long index, bool stay_failed, long *attempted)
{
    cache *store = open_cache(CACHE);
    allocations_fail_at(index, stay_failed);
    const char *winner = winner_of(store, 0);
    *attempted = stop_failing();
    assert_string_equal(winner, logged.warnings ? "" : "a");
    assert_string_equal(winner_of(store, 0), "a");
    cache_close(store);
}

TEST(a_find_hits_or_warns_and_forgets_nothing)
{
    write_text(CACHE, LINE(0) "\n");
    fail_each_allocation(find_step);
}

static void put_model_step(long index, bool stay_failed, long *attempted)
{
    write_text(CACHE, MODEL(1) "\n");
    cache *store = open_cache(CACHE);
    allocations_fail_at(index, stay_failed);
    put_model(store, 2);
    *attempted = stop_failing();
    assert_in_range(modelled_number(store), 1, 2);
    cache_close(store);
    assert_string_equal(read_text(CACHE),
                        logged.warnings ? MODEL(1) "\n" : MODEL(1) "\n" MODEL(2) "\n");
}

static void find_model_step(long index, bool stay_failed, long *attempted)
{
    cache *store = open_cache(CACHE);
    allocations_fail_at(index, stay_failed);
    int64_t number = modelled_number(store);
    *attempted = stop_failing();
    assert_int_equal(number, logged.warnings ? -1 : 2);
    cache_close(store);
}

TEST(a_model_is_put_and_found_whole_or_with_a_warning)
{
    fail_each_allocation(put_model_step);
    fail_each_allocation(find_model_step);
}

static void count_visit(const cache_decision *found, void *count)
{
    assert_int_equal(found->impls[0].state, KPICK_STATE_WINNER);
    ++*(int *)count;
}

static void visit_step(long index, bool stay_failed, long *attempted)
{
    cache *store = open_cache(CACHE);
    example space;
    int count = 0;
    allocations_fail_at(index, stay_failed);
    cache_visit_decisions(store, make_example(&space, 0, NULL), 10, count_visit, &count);
    *attempted = stop_failing();
    assert_in_range(count, index < *attempted ? 0 : 2, 2);
    cache_close(store);
}

TEST(a_visit_leaves_out_what_does_not_fit)
{
    write_text(CACHE, LINE(0) "\n" LINE(1) "\n");
    fail_each_allocation(visit_step);
}

static void import_step(long index, bool stay_failed, long *attempted)
{
    static const char imported[] = LINE(1) "\n" NEWER LINE(0) "\n" LINE(2) "\n";
    cache *store = open_cache(CACHE);
    allocations_fail_at(index, stay_failed);
    kpick_status status = cache_import(store, imported, strlen(imported));
    *attempted = stop_failing();
    char *text;
    size_t size;
    assert_ok(cache_export(store, &text, &size));
    assert_string_equal(text, status == KPICK_OK ? imported : LINE(0) "\n");
    free(text);
    cache_close(store);
}

TEST(an_import_adds_every_entry_or_none)
{
    write_text(CACHE, LINE(0) "\n");
    fail_each_allocation(import_step);
}

/* Parsing a line takes dozens of allocations, so this fails if a load goes back to parsing. */
TEST(a_load_of_100000_entries_takes_two_allocations_for_each)
{
    enum { ENTRIES = 100000 };
    FILE *file = fopen(CACHE, "w");
    assert_non_null(file);
    static const char line[] = LINE(X);
    const char *gap = strchr(line, 'X');
    for (int number = 0; number < ENTRIES; number++) {
        example space;
        char *text = NULL;
        assert_true(asprintf(&text, "%.*s%d%s\n", (int)(gap - line), line, number, gap + 1) > 0);
        text = seal_line(text, key_fingerprint(make_example(&space, number, NULL)));
        fputs(text, file);
        free(text);
    }
    assert_int_equal(fclose(file), 0);
    allocations_fail_at(-1, false);
    cache *store = open_cache(CACHE);
    assert_in_range(stop_failing(), ENTRIES, 2 * ENTRIES + 100);
    assert_string_equal(winner_of(store, ENTRIES - 1), "a");

    int64_t passed = 0;
    allocations_fail_at(-1, false);
    for (int64_t number = ENTRIES; number < (int64_t)2 * ENTRIES; number++)
        passed += cache_may_have_shape(store, "op", &number, 1);
    assert_int_equal(stop_failing(), 0);
    assert_in_range(passed, 0, ENTRIES / 50);
    cache_close(store);
}

TEST(an_index_that_cannot_grow_stays_whole)
{
    enum { ENOUGH_TO_GROW = 1000 };
    cache_index index = {0};
    for (uint64_t number = 0; number < ENOUGH_TO_GROW; number++) {
        fingerprint print = {hash_word(1, number), hash_word(0, number), hash_word(2, number / 2)};
        bool added = false;
        for (long failing = 0; !added; failing++) {
            assert_int_equal(index_find(&index, print).length, 0);
            allocations_fail_at(failing, false);
            added = index_put(&index, print, (text_span){"line", 4});
            stop_failing();
        }
    }
    assert_int_equal(index.count, ENOUGH_TO_GROW);
    for (uint64_t number = 0; number < ENOUGH_TO_GROW; number++)
        assert_int_equal(index_find(&index, (fingerprint){.key = hash_word(0, number)}).length, 4);
    for (uint64_t pair = 0; pair < ENOUGH_TO_GROW / 2; pair++)
        assert_int_equal(index_list_family(&index, hash_word(2, pair), NULL), 2);
    index_clear(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(opening_loads_every_entry_or_fails),
        scratch_test(a_put_that_compacts_drops_no_sound_entry),
        cmocka_unit_test(tokens_of_any_length_are_read_exactly_or_not_at_all),
        scratch_test(a_find_hits_or_warns_and_forgets_nothing),
        scratch_test(a_model_is_put_and_found_whole_or_with_a_warning),
        scratch_test(a_visit_leaves_out_what_does_not_fit),
        scratch_test(a_load_of_100000_entries_takes_two_allocations_for_each),
        scratch_test(an_import_adds_every_entry_or_none),
        cmocka_unit_test(an_index_that_cannot_grow_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
