/* Files as editors, accidents and other versions leave them. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "cache/entry.h"
#include "cache/lines.h"
#include "cache/scratch.h"
#include "support/random.h"

#define BOM "\xEF\xBB\xBF"
#define THREE_LINES LINE(0) "\n" LINE(1) "\n" LINE(2) "\n"

TEST(the_way_that_a_file_was_saved_changes_nothing)
{
    static const char *const forms[] = {
        BOM LINE(0) "\n" LINE(1) "\n",
        LINE(0) "\r\n" LINE(1) "\r\n",
        "\n \t\n" LINE(0) "\n\r\n\n  " LINE(1) " \n\n",
        LINE(0) "\n" LINE(1),
        BOM LINE(0) "\r\n" BOM LINE(1),
        "{ \"device\": \"cpu\", \"tag\": \"\", \"kpick_cache\": 1, \"op\": \"\\u006fp\", "
        "\"shape\": [ 0 ], \"clock\": \"wall\", \"verdict\": \"tie\", \"impls\": [ [ \"a\", \"1\", "
        "\"winner\", 5, 1500 ], [ \"b\", \"1\", \"tied\", 3, 4250 ] ] }\n" LINE(1) "\n",
        LINE_HEAD(0) ",\"x\":{\"y\":[],\"clock\":1}," LINE_TAIL "}\n" LINE(1) "\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        write_text(CACHE, forms[i]);
        put_once(CACHE, 2);
        assert_string_equal(logged.warning, "");
        assert_int_equal(count_found(CACHE, 3), 3);
        assert_string_equal(logged.warning, "");
    }
}

TEST(a_file_cut_at_any_byte_keeps_its_whole_lines_and_heals)
{
    static const char text[] = LINE(0) "\n" LINE(1) "\n";
    const size_t line = sizeof LINE(0);
    for (size_t cut = 0; cut < sizeof text; cut++) {
        write_bytes(CACHE, text, cut);
        int whole = (int)((cut + 1) / line);
        bool torn = cut % line != 0 && cut % line != line - 1;
        assert_int_equal(count_found(CACHE, 2), whole);
        assert_int_equal(logged.warnings, torn);
        if (torn)
            assert_contains(logged.warning, whole ? CACHE ": line 2 is" : CACHE ": line 1 is");
        assert_int_equal(strlen(read_text(CACHE)), cut);

        put_once(CACHE, 2);
        assert_int_equal(count_found(CACHE, 3), whole + 1);
        assert_string_equal(logged.warning, "");
    }
}

TEST(damage_gets_one_warning_with_its_line_and_cause)
{
    static const struct {
        const char *from, *to, *cause;
    } cases[] = {
        {"{", "#", "is not a JSON object"},
        {"cpu\"}", "cp", "is cut short"},
        {"[9]", "[9", "is not valid JSON"},
        {"[9]", "[9]},{\"a\":[]", "holds more than one value"},
        {"cpu", "c\xFFu", "is not valid UTF-8"},
        {"\"op\":", "\"device\":\"gpu\",\"op\":", "holds a field twice"},
        {"[9]", "[9223372036854775808]", "holds a number that is out of range"},
        {"[9]", "[9.0]", "has no \"shape\" list"},
        {"[9]", "[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17]", "has no \"shape\" list"},
        {":1,", ":0,", "has no \"kpick_cache\" format number"},
        {"\"op\":", "\"Op\":", "has no \"op\" string"},
        {"\"cpu\"", "null", "has no \"device\" string"},
        {"clock", "click", "has no \"clock\" string"},
        {"\"clear\"", "1", "has no \"verdict\" string"},
        {"\"cpu\"", "\"cpu\",\"tag\":5", "has a \"tag\" that is not a string"},
        {"impls", "imps", "has no \"impls\" list"},
        {",1500", "", "has an impl that is not"},
        {",5,", ",-5,", "has an impl that is not"},
        {"slower", "winner", "does not have exactly one winner"},
        {"winner", "slower", "does not have exactly one winner"},
        {"\"b\"", "\"a\"", "names an impl twice"},
    };
    static const char sound[] = LINE(9);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *at = strstr(sound, cases[i].from);
        char text[1024];
        snprintf(text, sizeof text, LINE(0) "\n\n%.*s%s%s\njunk\n" LINE(1) "\n", (int)(at - sound),
                 sound, cases[i].to, at + strlen(cases[i].from));
        write_text(CACHE, text);
        assert_int_equal(count_found(CACHE, 10), 2);
        assert_int_equal(logged.warnings, 1);
        snprintf(text, sizeof text, CACHE ": line 3 %s", cases[i].cause);
        assert_contains(logged.warning, text);
        put_once(CACHE, 2);
        assert_string_equal(read_text(CACHE), THREE_LINES);
    }
}

TEST(entries_are_recovered_from_joined_lines_and_after_a_ruined_start)
{
    static const char *const forms[] = {
        LINE(0) LINE(1) "\n",
        LINE_HEAD(9) LINE(0) "\n" LINE(1) "\n",
        LINE(0) "\r" LINE(1) "\r",
        "ruined\n" LINE(0) "\n" LINE(1) "\nruined",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        write_text(CACHE, forms[i]);
        put_once(CACHE, 2);
        assert_int_equal(logged.warnings, 1);
        assert_string_equal(read_text(CACHE), THREE_LINES);
    }
}

#define NEWER_LINES                                                                                \
    "{\"kpick_cache\":2,\"bucket\":[99999999999999999999],\"x\":{\"kpick_cache\":1}}\n"            \
    "{\"op\":\"op\", \"kpick_cache\": 10}\n"                                                       \
    "{\"kpick_cache\":1,\"op\":\"op\",\"shape\":[3],\"verdict\":\"clear\",\"impls\":[[\"a\","      \
    "\"1\",\"winner\",5,1],[\"b\",\"1\",\"exiled\",0,0]]," LINE_TAIL "}\n"
#define UNKNOWN_FIELD LINE_HEAD(1) "," LINE_TAIL ", \"note\": [1.50, null]}\n"

TEST(newer_entries_and_unknown_fields_survive_compaction_byte_for_byte)
{
    write_text(CACHE, LINE(0) "\n" NEWER_LINES UNKNOWN_FIELD "junk\n" LINE(0) "\n");
    assert_int_equal(count_found(CACHE, 4), 2);
    assert_int_equal(logged.warnings, 1);
    assert_contains(logged.warning, "line 2 is in the format of a newer kpick");
    assert_contains(logged.warning, "2 used, 1 damaged, 3 newer and kept");
    put_once(CACHE, 2);
    assert_string_equal(read_text(CACHE), NEWER_LINES UNKNOWN_FIELD LINE(0) "\n" LINE(2) "\n");
}

TEST(a_foreign_file_is_left_untouched)
{
    static const char *const files[] = {
        "export PATH=/bin\n",
        "m,n,k\n1,2,3",
        "{\n  \"name\": \"settings\"\n}\n",
        "{}",
        "{\"kpick_cache\":\"/var/cache/kpick/decisions.jsonl\",\"threads\":4,\"verbose\":true}\n",
        "{\"event\":\"start\"}\n{\"event\":\"stop\"}\n",
        "# Notes\nAn entry looks like this:\n" LINE(0) "\n",
        "\177ELF\2\1\1",
        "\xFF\xFE{",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_text(CACHE, files[i]);
        cache *store = open_cache(CACHE);
        for (int repeat = 0; repeat < 40; repeat++)
            put_number(store, 1, "a");
        assert_string_equal(winner_of(store, 1), "a");
        cache_close(store);
        assert_int_equal(logged.warnings, 1);
        assert_contains(logged.warning, CACHE " is not used, and is left as it is: line 1");
        assert_string_equal(read_text(CACHE), files[i]);

        /* The same, for a file that appears once the cache is open. */
        remove(CACHE);
        store = open_cache(CACHE);
        write_text(CACHE, files[i]);
        put_number(store, 1, "a");
        cache_close(store);
        assert_int_equal(logged.warnings, 1);
        assert_string_equal(read_text(CACHE), files[i]);
    }
}

TEST(a_line_past_the_limit_is_refused_and_deep_nesting_is_safe)
{
    static char text[ENTRY_MAX_BYTES + 1024];
    char *end = stpcpy(text, LINE_HEAD(9) ",\"x\":\"");
    memset(end, 'x', ENTRY_MAX_BYTES);
    stpcpy(end + ENTRY_MAX_BYTES, "\"," LINE_TAIL "}\n" LINE(0));
    write_text(CACHE, text);
    assert_int_equal(count_found(CACHE, 10), 1);
    assert_contains(logged.warning, "line 1 is longer than the limit of 8 MiB");

    memset(end - 1, '[', 100000);
    stpcpy(end - 1 + 100000, "}\n" LINE(0));
    write_text(CACHE, text);
    assert_int_equal(count_found(CACHE, 10), 1);
    assert_contains(logged.warning, "line 1 is not valid JSON");
}

static size_t count_entries(text_span text, lines_report *report)
{
    cache_index index = {0};
    assert_true(lines_load(text, &index, report));
    size_t count = report->used;
    index_clear(&index);
    return count;
}

TEST(damage_to_one_line_costs_no_other_and_compaction_loses_nothing)
{
    static const char sound[] = THREE_LINES;
    static const char syntax[] = "\n\"\\{}[],:0-e \xFF";
    const size_t length = sizeof sound - 1;
    const uint32_t line = sizeof LINE(0);
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char *text = memcpy(test_malloc(length), sound, length);
        size_t victim = (size_t)random_below(&seed, 3) * line;
        for (int edits = round % 3; edits >= 0; edits--)
            text[victim + random_below(&seed, line - 1)] =
                syntax[random_below(&seed, sizeof syntax)];

        lines_report before;
        lines_report after;
        text_span damaged = {text, length};
        size_t count = count_entries(damaged, &before);
        assert_in_range(count, 2, 3);
        assert_false(lines_are_foreign(damaged));
        size_t compacted_length;
        char *compacted = lines_compact(damaged, &compacted_length);
        assert_int_equal(count_entries((text_span){compacted, compacted_length}, &after), count);
        assert_int_equal(after.newer, before.newer);
        assert_int_equal(after.damaged + after.superseded, 0);
        free(compacted);
        test_free(text);
    }
}

static char locale_folder[PATH_MAX];

TEST(a_decimal_comma_changes_nothing)
{
    setenv("LOCPATH", locale_folder, 1);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    assert_string_equal(localeconv()->decimal_point, ",");
    write_text(CACHE, UNKNOWN_FIELD);
    put_once(CACHE, 1000);
    int found = count_found(CACHE, 1001);
    setlocale(LC_NUMERIC, "C");
    assert_int_equal(found, 2);
    assert_string_equal(read_text(CACHE), UNKNOWN_FIELD LINE(1000) "\n");
}

int main(int count, char **arguments)
{
    /* The build puts the locale beside this program. */
    if (count > 0 && realpath(arguments[0], locale_folder))
        *strrchr(locale_folder, '/') = '\0';
    const struct CMUnitTest tests[] = {
        scratch_test(the_way_that_a_file_was_saved_changes_nothing),
        scratch_test(a_file_cut_at_any_byte_keeps_its_whole_lines_and_heals),
        scratch_test(damage_gets_one_warning_with_its_line_and_cause),
        scratch_test(entries_are_recovered_from_joined_lines_and_after_a_ruined_start),
        scratch_test(newer_entries_and_unknown_fields_survive_compaction_byte_for_byte),
        scratch_test(a_foreign_file_is_left_untouched),
        scratch_test(a_line_past_the_limit_is_refused_and_deep_nesting_is_safe),
        cmocka_unit_test(damage_to_one_line_costs_no_other_and_compaction_loses_nothing),
        scratch_test(a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
