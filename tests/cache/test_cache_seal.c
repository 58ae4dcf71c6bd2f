/* Seals, and the public listing and editing of a file. */
#include <stdlib.h>

#include "cache/scratch.h"
#include "cache/seal.h"

static char *sealed_line(size_t *length)
{
    char *text;
    cache *store = open_cache(NULL);
    put_number(store, 1, "a");
    assert_ok(cache_export(store, &text, length));
    cache_close(store);
    return text;
}

TEST(a_change_to_any_byte_breaks_the_seal)
{
    size_t length;
    char *line = sealed_line(&length);
    fingerprint print;
    assert_true(seal_holds((text_span){line, length - 1}, &print));
    for (size_t i = 0; i + 1 < length; i++) {
        line[i] ^= 1;
        assert_false(seal_holds((text_span){line, length - 1}, &print));
        line[i] ^= 1;
    }
    free(line);
}

TEST(a_line_edited_by_hand_counts_as_it_now_reads)
{
    size_t length;
    char *line = sealed_line(&length);
    strstr(line, "[1]")[1] = '2';
    write_text(CACHE, line);
    free(line);
    cache *store = open_cache(CACHE);
    assert_int_equal(logged.warnings, 0);
    assert_string_equal(winner_of(store, 1), "");
    assert_string_equal(winner_of(store, 2), "a");
    cache_close(store);
}

static void note_shape(const char *kind, const char *json, void *shapes)
{
    assert_string_equal(kind, "entries");
    strncat(shapes, strstr(json, "\"shape\":[") + strlen("\"shape\":["), 1);
}

static bool drops_all(const char *op, const char *device, void *user)
{
    (void)user;
    return strcmp(op, "op") == 0 && strcmp(device, "cpu") == 0;
}

TEST(a_file_is_listed_in_order_and_edited)
{
    write_text("other", LINE(1) "\n");
    write_text(CACHE, LINE(2) "\n" LINE(0) "\n" LINE(2) "\n");
    char shapes[8] = "";
    kpick_cache_counts counts = {.struct_size = sizeof counts};
    assert_ok(kpick_cache_list(CACHE, note_shape, shapes, &counts));
    assert_string_equal(shapes, "02");
    assert_int_equal(counts.superseded, 1);

    kpick_cache_changes changes = {sizeof changes, (const char *[]){"other", NULL}, drops_all,
                                   .flags = KPICK_CACHE_DRY_RUN};
    assert_ok(kpick_cache_edit(CACHE, &changes, &counts));
    assert_true(counts.added == 1 && counts.dropped == 2 && counts.entries == 1);
    assert_int_equal(count_lines(CACHE), 3);
    changes.flags = 0;
    assert_ok(kpick_cache_edit(CACHE, &changes, NULL));
    assert_string_equal(read_text(CACHE), LINE(1) "\n");
}

TEST(a_bad_request_changes_nothing)
{
    write_text(CACHE, LINE(0) "\n");
    kpick_cache_changes changes = {sizeof changes, (const char *[]){"missing", NULL},
                                   .flags = KPICK_CACHE_CLEAR};
    assert_refused(kpick_cache_edit(CACHE, &changes, NULL), KPICK_ERROR_NOT_FOUND, "missing");
    changes.flags = 4;
    assert_refused(kpick_cache_edit(CACHE, &changes, NULL), KPICK_ERROR_INVALID, "flags");
    assert_refused(kpick_cache_edit(NULL, NULL, NULL), KPICK_ERROR_INVALID, "path is NULL");
    assert_refused(kpick_cache_list(CACHE, NULL, NULL, NULL), KPICK_ERROR_INVALID, "visit is NULL");
    assert_string_equal(read_text(CACHE), LINE(0) "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_any_byte_breaks_the_seal),
        scratch_test(a_line_edited_by_hand_counts_as_it_now_reads),
        scratch_test(a_file_is_listed_in_order_and_edited),
        scratch_test(a_bad_request_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
