/* Skimming must take what kpick writes, and never vouch for a line that Jansson would refuse. */
#include <stdlib.h>

#include "cache/entry.h"
#include "cache/key.h"
#include "cache/scratch.h"
#include "cache/skim.h"

/* Gives whether the line was skimmed. It is copied so that a sanitizer sees its exact end. */
static bool assert_agrees(const char *bytes, size_t length)
{
    char *line = memcpy(malloc(length), bytes, length);
    fingerprint print;
    bool skimmed = skim_entry((text_span){line, length}, &print);
    if (skimmed) {
        parsed_entry entry = {0};
        entry_kind kind = entry_parse(line, length, &entry);
        assert_true(kind == ENTRY_SOUND || kind == ENTRY_MODEL);
        fingerprint parsed =
            (kind == ENTRY_MODEL ? key_model_fingerprint : key_fingerprint)(&entry.decision);
        assert_memory_equal(&parsed, &print, sizeof print);
        entry_release(&entry);
    }
    free(line);
    return skimmed;
}

static char *print_fullest_entry(kpick_impl_state loser)
{
    example space;
    cache_decision *decision = make_example(&space, -10, "a");
    decision->rank = 2;
    decision->op = "ö行 \"\\";
    decision->tag = "t";
    decision->check = "a";
    decision->is_bucket = true;
    space.impls[0].samples = 999999999;
    space.impls[0].estimate_ns = 9e14;
    space.impls[1].state = loser;
    space.impls[1].why = (char[]){"\"c\"\nis cut: \xC3"};
    return entry_print(decision);
}

TEST(what_kpick_writes_is_skimmed)
{
    static const kpick_impl_state losers[] = {
        KPICK_STATE_UNTRIED,  KPICK_STATE_SLOWER, KPICK_STATE_TIED,     KPICK_STATE_UNRESOLVED,
        KPICK_STATE_DECLINED, KPICK_STATE_FAILED, KPICK_STATE_REJECTED, KPICK_STATE_UNCHECKED};
    assert_true(assert_agrees(LINE(0), strlen(LINE(0))));
    assert_true(assert_agrees(MODEL(0), strlen(MODEL(0))));
    for (size_t i = 0; i < COUNT_OF(losers); i++) {
        char *line = print_fullest_entry(losers[i]);
        assert_true(assert_agrees(line, strlen(line) - 1));
        free(line);
    }
}

static void check_each_edit(const char *line, size_t length)
{
    char edited[512];
    for (size_t at = 1; at < length; at++) {
        assert_false(assert_agrees(line, at));
        memcpy(mempcpy(edited, line, at), line + at + 1, length - at - 1);
        assert_agrees(edited, length - 1);
        for (size_t replaces = 0; replaces < 2; replaces++) {
            memcpy(edited + at + 1, line + at + replaces, length - at - replaces);
            for (int byte = 0; byte < 256; byte++) {
                edited[at] = (char)byte;
                assert_agrees(edited, length + 1 - replaces);
            }
        }
    }
}

TEST(no_cut_and_no_changed_added_or_lost_byte_fools_it)
{
    char *line = print_fullest_entry(KPICK_STATE_REJECTED);
    check_each_edit(line, strlen(line) - 1);
    check_each_edit(MODEL(0), strlen(MODEL(0)));
    free(line);
}

TEST(a_skimmed_and_a_parsed_line_supersede_each_other)
{
    write_text(CACHE, LINE(0) "\n" LINE(
                          1) "\n"
                             "{\"op\":\"\\u006fp\",\"kpick_cache\" : 1,\"shape\":[0],\"verdict\":"
                             "\"tie\",\"impls\":[[\"b\",\"1\",\"winner\",1,1],[\"a\",\"1\","
                             "\"tied\",1,1]]," LINE_TAIL ",\"bucket\":false,\"check\":\"\"}\n");
    cache *store = open_cache(CACHE);
    assert_string_equal(winner_of(store, 0), "b");
    put_number(store, 0, "a");
    cache_close(store);
    store = open_cache(CACHE);
    assert_string_equal(winner_of(store, 0), "a");
    cache_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_kpick_writes_is_skimmed),
        cmocka_unit_test(no_cut_and_no_changed_added_or_lost_byte_fools_it),
        scratch_test(a_skimmed_and_a_parsed_line_supersede_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
