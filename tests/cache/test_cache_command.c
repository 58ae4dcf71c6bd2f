/* kpick cache, run as a user runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cache/scratch.h"
#include "cli/launch.h"
#include "device/cpu_identity.h"

#define NEWER "{\"kpick_cache\":2,\"op\":\"op\"}\n"
#define ELSEWHERE LINE_HEAD(0) ",\"clock\":\"wall\",\"device\":\"other\",\"note\":1.50}\n"
#define CHECKED                                                                                    \
    "{\"kpick_cache\":1,\"op\":\"größe\\u001b\",\"shape\":[8,16],\"verdict\":\"tie\",\"impls\":" \
    "[[\"z\",\"\",\"winner\",1,2000000],[\"b\",\"\",\"rejected\",0,0,\"NaN\"]]," LINE_TAIL         \
    ",\"tag\":\"v2\",\"check\":\"z\",\"bucket\":true}\n"
#define ON_CACHE " --cache " CACHE

static void assert_count(const char *name, int expected)
{
    int count;
    assert_unpacks(printed_json(), "{s:i}", name, &count);
    assert_int_equal(count, expected);
}

TEST(list_shows_aligned_rows_in_order)
{
    write_text(CACHE, LINE(10) "\n" LINE(9) "\njunk\n" CHECKED LINE(10) "\n" NEWER);
    assert_int_equal(run_kpick("cache list" ON_CACHE), 0);
    assert_contains(complained, CACHE ": line 3 is not a JSON object");
    assert_string_equal(
        printed, CACHE
        ": 3 entries\n"
        "  op      shape           winner     time  margin  verdict  checked     clock  tag  "
        "device\n"
        "  größe?  {8, 16} bucket  z       2.00 us       -  tie      1 rejected  wall   v2   cpu\n"
        "  op      {9}             a       1.50 ns   2.83x  clear    no          wall   -    cpu\n"
        "  op      {10}            a       1.50 ns   2.83x  clear    no          wall   -    "
        "cpu\n");

    assert_int_equal(run_kpick("cache --json list" ON_CACHE), 0);
    assert_count("superseded", 1);
    assert_count("newer", 1);
    const char *op, *winner, *why;
    assert_unpacks(printed_json(), "{s:[{s:s, s:s, s:[{}, {s:s}]}, {}, {}!]}", "entries", "op", &op,
                   "winner", &winner, "impls", "why", &why);
    assert_string_equal(op, "größe\033");
    assert_string_equal(winner, "z");
    assert_string_equal(why, "NaN");

    assert_int_equal(run_kpick("cache list --op op" ON_CACHE), 0);
    assert_contains(printed, "op \"op\" has 2 of the 3 entries");
    assert_null(strstr(printed, "größe"));
}

TEST(merge_keeps_every_machine_and_format_and_can_be_repeated)
{
    cache *store = open_cache(CACHE);
    put_number(store, 0, "b");
    cache_close(store);
    write_text("one", "\xEF\xBB\xBF" ELSEWHERE NEWER LINE(0) "\r\n");
    write_text("-two", CHECKED "{cut\n" LINE(1));
    assert_int_equal(run_kpick("cache merge one --dry-run" ON_CACHE), 0);
    assert_contains(printed, "is unchanged; it would hold 3 entries");
    assert_int_equal(count_lines(CACHE), 1);
    for (int first = 1; first >= 0; first--) {
        assert_int_equal(run_kpick("cache merge one --json" ON_CACHE " -- -two"), 0);
        assert_contains(complained, "-two: line 2 is cut short");
        assert_count("added", 4 * first);
        assert_count("replaced", first);
        assert_string_equal(read_text(CACHE), ELSEWHERE NEWER LINE(0) "\n" CHECKED LINE(1) "\n");
    }
}

TEST(prune_drops_only_what_it_is_asked_to)
{
    static const char untidy[] = LINE(0) "\n" NEWER "junk\n" CHECKED LINE(0) "\n" LINE(1);
    write_text(CACHE, untidy);
    assert_int_equal(run_kpick("cache prune --op op --dry-run --json" ON_CACHE), 0);
    assert_count("dropped", 2);
    assert_string_equal(read_text(CACHE), untidy);

    assert_int_equal(run_kpick("cache prune --json" ON_CACHE), 0);
    assert_count("superseded", 1);
    assert_count("damaged", 1);
    assert_string_equal(read_text(CACHE), NEWER CHECKED LINE(0) "\n" LINE(1) "\n");
    assert_int_equal(run_kpick("cache prune --op op" ON_CACHE), 0);
    assert_string_equal(read_text(CACHE), NEWER CHECKED);
    assert_int_equal(run_kpick("cache clear" ON_CACHE), 0);
    assert_string_equal(read_text(CACHE), "");
}

TEST(models_are_listed_apart_and_merged_and_pruned_like_decisions)
{
    write_text(CACHE, MODEL(1) "\n" LINE(0) "\n");
    assert_int_equal(run_kpick("cache list" ON_CACHE), 0);
    assert_contains(printed, CACHE ": 1 entry\n");
    assert_contains(printed, "and 1 model\n"
                             "  op  rank  impls  costs  checked  clock  tag  device\n"
                             "  op     1      2      2  no       wall   -    cpu\n");
    assert_int_equal(run_kpick("cache list --op other" ON_CACHE), 0);
    assert_string_equal(printed, CACHE ": op \"other\" has 0 of the 1 entries\n");
    assert_int_equal(run_kpick("cache list --json" ON_CACHE), 0);
    int costs;
    assert_unpacks(printed_json(), "{s:[{}!], s:[{s:i}!]}", "entries", "models", "costs", &costs);
    assert_int_equal(costs, 2);

    write_text("one", MODEL(2));
    assert_int_equal(run_kpick("cache merge one" ON_CACHE), 0);
    assert_int_equal(run_kpick("cache prune --op other" ON_CACHE), 0);
    assert_string_equal(read_text(CACHE), LINE(0) "\n" MODEL(2) "\n");
    assert_int_equal(run_kpick("cache prune --op op" ON_CACHE), 0);
    assert_string_equal(read_text(CACHE), "");
}

static void put_for_device(cache *store, const char *device)
{
    example space;
    make_example(&space, 0, "a")->device = device;
    cache_put(store, &space.decision);
}

TEST(prune_tells_this_machine_from_others)
{
    write_text(CACHE, NEWER CHECKED ELSEWHERE MODEL(0) "\n");
    cache *store = open_cache(CACHE);
    put_for_device(store, cpu_identity());
    int local = 1, foreign = 2;
    kpick_device *gpu;
    if (kpick_device_open("auto", &gpu) == KPICK_OK) {
        const kpick_device_info *info = kpick_device_describe(gpu);
        const char *const hosts[][2] = {{"", ""}, {"; host: ", cpu_identity()}, {"; host: ", "x"}};
        for (size_t i = 0; i < COUNT_OF(hosts); i++) {
            char name[1024];
            snprintf(name, sizeof name, "%s: %s%s%s", kpick_arch_name(info->arch), info->identity,
                     hosts[i][0], hosts[i][1]);
            put_for_device(store, name);
        }
        kpick_device_close(gpu);
        local += 2, foreign++;
    }
    cache_close(store);

    assert_int_equal(run_kpick("cache prune --other-devices --op op --json" ON_CACHE), 0);
    assert_count("dropped", foreign);
    assert_contains(read_text(CACHE), CHECKED);
    assert_int_equal(run_kpick("cache prune --other-devices" ON_CACHE), 0);
    assert_contains(read_text(CACHE), NEWER);
    assert_int_equal(count_lines(CACHE), 1 + local);
}

TEST(bad_usage_and_foreign_files_change_nothing)
{
    static const char *const cases[][2] = {
        {"cache", "needs an action; choose from list, merge, prune, clear"},
        {"cache show", "unknown action \"show\""},
        {"cache clear notes", "unexpected argument \"notes\""},
        {"cache clear --op op" ON_CACHE, "clear does not take --op"},
        {"cache merge" ON_CACHE, "merge needs the files"},
        {"cache merge one notes" ON_CACHE, "\"notes\": line 1 is not an entry"},
        {"cache merge one missing" ON_CACHE, "\"missing\": No such file"},
        {"cache merge one --cache notes", "\"notes\": line 1 is not an entry"},
        {"cache list --cache notes", "\"notes\": line 1 is not an entry"},
        {"cache prune --cache notes", "\"notes\": line 1 is not an entry"},
        {"cache clear --cache notes", "\"notes\": line 1 is not an entry"},
        {"cache clear --dry-run --cache notes", "\"notes\": line 1 is not an entry"},
        {"cache clear --cache .", "Is a directory"},
        {"cache list --cache missing", "No such file"},
        {"cache prune --cache missing", "No such file"},
    };
    write_text(CACHE, LINE(0) "\n");
    write_text("one", LINE(1) "\n");
    write_text("notes", "to do");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(run_kpick(cases[i][0]), 2);
        assert_contains(complained, cases[i][1]);
        assert_string_equal(printed, "");
        assert_string_equal(read_text(CACHE), LINE(0) "\n");
        assert_string_equal(read_text("notes"), "to do");
    }
}

TEST(the_default_cache_is_the_librarys_and_needs_a_home)
{
    char folder[PATH_MAX];
    setenv("HOME", getcwd(folder, sizeof folder), 1);
    assert_int_equal(run_kpick("cache list") | run_kpick("cache prune") | run_kpick("cache clear"),
                     0);
    assert_int_equal(access(".cache", F_OK), -1);
    write_text("one", LINE(0));
    assert_int_equal(run_kpick("cache merge one"), 0);
    assert_int_equal(count_found(kpick_default_cache_path(), 1), 1);

    unsetenv("HOME");
    assert_int_equal(run_kpick("cache list"), 2);
    assert_contains(complained, "name one with --cache FILE");
}

enum { WRITERS = 4, EACH = 300 };

static void write_numbers(int writer)
{
    cache *store = open_cache(CACHE);
    for (int number = 0; number < EACH; number++) {
        put_number(store, writer * EACH + number, "a");
        usleep(300); /* so that the writing spans several commands */
    }
    child_check(logged.warnings == 0);
}

TEST(running_writers_lose_nothing_to_merge_and_prune)
{
    write_text("one", CHECKED);
    pid_t writers[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        writers[i] = start_child(write_numbers, i);
    for (int round = 0; round < 8; round++) {
        assert_int_equal(run_kpick("cache merge one" ON_CACHE), 0);
        assert_int_equal(run_kpick("cache prune" ON_CACHE), 0);
    }
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(wait_for(writers[i]), 0);
    assert_int_equal(count_found(CACHE, WRITERS * EACH), WRITERS * EACH);
    assert_contains(read_text(CACHE), CHECKED);
}

int main(void)
{
    unsetenv("KPICK_CACHE");
    unsetenv("XDG_CACHE_HOME");
    const struct CMUnitTest tests[] = {
        cli_test(list_shows_aligned_rows_in_order),
        cli_test(merge_keeps_every_machine_and_format_and_can_be_repeated),
        cli_test(prune_drops_only_what_it_is_asked_to),
        cli_test(models_are_listed_apart_and_merged_and_pruned_like_decisions),
        cli_test(bad_usage_and_foreign_files_change_nothing),
        cli_test(the_default_cache_is_the_librarys_and_needs_a_home),
        cli_test(running_writers_lose_nothing_to_merge_and_prune),
        cli_test(prune_tells_this_machine_from_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
