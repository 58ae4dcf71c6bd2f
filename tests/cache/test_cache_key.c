/* What a cache remembers, and what it takes to find it again. */
#include <math.h>
#include <stdlib.h>

#include "cache/scratch.h"

TEST(a_decision_is_written_at_once_in_the_documented_form)
{
    cache *store = open_cache(CACHE);
    put_number(store, 7, "a");
    assert_string_equal(read_text(CACHE), LINE(7) "\n");
    assert_string_equal(winner_of(store, 7), "a");
    cache_close(store);
}

TEST(the_outcome_follows_names_and_not_positions)
{
    put_once(CACHE, 7);
    cache *store = open_cache(CACHE);
    example key;
    make_example(&key, 7, NULL);
    key.impls[0].name = "b";
    key.impls[1].name = "a";
    assert_true(cache_find(store, &key.decision));
    assert_int_equal(key.decision.verdict, KPICK_CLEAR);
    assert_int_equal(key.impls[0].state, KPICK_STATE_SLOWER);
    assert_int_equal(key.impls[0].place, 1);
    assert_int_equal(key.impls[0].samples, 3);
    assert_true(key.impls[0].estimate_ns == 4.25);
    assert_int_equal(key.impls[1].state, KPICK_STATE_WINNER);
    assert_int_equal(key.impls[1].place, 0);
    cache_close(store);
}

/* Leaves the example as the key of number 7 again. */
static void assert_miss(cache *store, example *key, const char *reason)
{
    assert_false(cache_find(store, &key->decision));
    assert_contains(logged.debug, reason);
    assert_int_equal(key->decision.verdict, KPICK_UNDECIDED);
    assert_int_equal(key->impls[0].state, KPICK_STATE_UNTRIED);
    make_example(key, 7, NULL);
}

TEST(a_miss_names_the_field_that_differs)
{
    cache *store = open_cache(CACHE);
    put_number(store, 7, "a");
    example key;
    make_example(&key, 8, NULL);
    assert_miss(store, &key, "op {8}: cache miss: no entry has this op and shape");
    key.decision.op = "other";
    assert_miss(store, &key, "no entry has this op and shape");
    key.decision.rank = 2;
    assert_miss(store, &key, "no entry has this op and shape");
    key.decision.device = "gpu";
    assert_miss(store, &key, "the device differs: \"cpu\" is cached, not \"gpu\"");
    key.decision.clock = "events";
    key.decision.tag = "v2";
    assert_miss(store, &key, "not \"events\"; the tag differs: \"\" is cached, not \"v2\"");
    key.decision.is_bucket = true;
    assert_miss(store, &key, "the bucket differs: an exact shape is cached");
    key.decision.check = "a";
    assert_miss(store, &key, "the check differs: \"\" is cached, not \"a\"");
    key.impls[1].version = "2";
    assert_miss(store, &key, "the version of impl \"b\" differs: \"1\" is cached, not \"2\"");
    key.impls[key.decision.impl_count++] = (cache_impl){.name = "c", .version = ""};
    assert_miss(store, &key, "the impls differ: \"c\" is new");
    key.decision.impl_count = 1;
    assert_miss(store, &key, "the impls differ: \"b\" is gone");
    cache_close(store);
}

TEST(machines_share_a_file_and_a_miss_is_explained_by_this_one)
{
    static const char *const devices[] = {"first", "second", "third"};
    example space;
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        cache *store = open_cache(CACHE);
        for (int repeat = 0; repeat < 30; repeat++) {
            make_example(&space, 7, i == 1 ? "b" : "a")->device = devices[i];
            space.decision.tag = i == 1 ? "old" : "";
            cache_put(store, &space.decision);
        }
        cache_close(store);
    }
    assert_true(count_lines(CACHE) < 30);

    cache *store = open_cache(CACHE);
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        make_example(&space, 7, NULL)->device = devices[i];
        space.decision.tag = i == 1 ? "old" : "";
        assert_true(cache_find(store, &space.decision));
        assert_int_equal(space.impls[i == 1].state, KPICK_STATE_WINNER);
    }
    make_example(&space, 7, NULL)->device = "second";
    assert_miss(store, &space, "cache miss: the tag differs");
    cache_close(store);
}

TEST(the_latest_decision_stands)
{
    cache *store = open_cache(CACHE);
    put_number(store, 7, "a");
    put_number(store, 7, "b");
    assert_string_equal(winner_of(store, 7), "b");
    cache_close(store);
    store = open_cache(CACHE);
    assert_string_equal(winner_of(store, 7), "b");
    cache_close(store);
}

static void assert_survives(cache_decision *decision)
{
    cache *store = open_cache(CACHE);
    cache_put(store, decision);
    cache_close(store);
    assert_string_equal(logged.warning, "");
    store = open_cache(CACHE);
    decision->verdict = KPICK_UNDECIDED;
    assert_true(cache_find(store, decision));
    assert_int_equal(decision->verdict, KPICK_CLEAR);
    assert_string_equal(logged.warning, "");
    cache_close(store);
}

TEST(odd_names_shapes_and_estimates_survive)
{
    example space;
    cache_decision *decision = make_example(&space, INT64_MIN, "a");
    decision->rank = KPICK_MAX_RANK;
    space.shape[KPICK_MAX_RANK - 1] = INT64_MAX;
    decision->op = "größe \"q\" \\ 行 🙂";
    decision->tag = "],\"clock\":{\"kpick_cache\":2,";
    space.impls[0].estimate_ns = NAN;
    space.impls[1].estimate_ns = INFINITY;
    assert_survives(decision);
    assert_true(space.impls[0].estimate_ns == 0 && space.impls[1].estimate_ns == 0);
    assert_contains(read_text(CACHE), "größe");

    decision->rank = 0;
    decision->shape = NULL;
    assert_survives(decision);
}

TEST(the_largest_op_fits_on_a_line)
{
    static char names[KPICK_MAX_IMPLS][KPICK_MAX_NAME + 1];
    static cache_impl impls[KPICK_MAX_IMPLS];
    for (uint32_t i = 0; i < KPICK_MAX_IMPLS; i++) {
        /* Each of these bytes takes two in JSON. */
        for (unsigned at = 0; at < KPICK_MAX_NAME; at++)
            names[i][at] = at < 12 && i >> at & 1 ? '"' : '\\';
        kpick_impl_state standing = i ? KPICK_STATE_UNRESOLVED : KPICK_STATE_WINNER;
        impls[i] = (cache_impl){names[i], names[i], standing, i, UINT32_MAX, 9e15, names[i]};
    }
    example space;
    make_example(&space, 1, "a")->impls = impls;
    space.decision.impl_count = KPICK_MAX_IMPLS;
    assert_survives(&space.decision);
    assert_int_equal(impls[KPICK_MAX_IMPLS - 1].place, KPICK_MAX_IMPLS - 1);
    for (size_t i = 0; i < KPICK_MAX_IMPLS; i++) {
        assert_string_equal(impls[i].why, names[i]);
        free(impls[i].why);
    }
}

TEST(a_decision_that_could_not_be_read_back_is_not_written)
{
    put_once(CACHE, 0);
    cache *store = open_cache(CACHE);
    example space;
    make_example(&space, 1, "a")->verdict = KPICK_UNDECIDED;
    cache_put(store, &space.decision);
    cache_put(store, make_example(&space, 1, "neither"));
    assert_contains(logged.warning, "exactly one winner");
    assert_int_equal(logged.warnings, 2);
    assert_string_equal(winner_of(store, 1), "");
    assert_string_equal(read_text(CACHE), LINE(0) "\n");
    cache_close(store);
}

/* The fixture stands for files in users' hands: never change it. */
TEST(a_file_of_format_1_opens_whole)
{
    static const char x86[] = "AMD EPYC (25/1), x86-64-v3, 2 cores";
    cache *store = open_cache("tests/cache/format-1.jsonl");
    assert_string_equal(logged.warning, "");

    cache_impl kernels[] = {{.name = "reference", .version = ""},
                            {.name = "skinny", .version = "1"},
                            {.name = "packed", .version = "2"}};
    cache_decision sgemm = {
        "sgemm", (int64_t[]){64, 3072, 768}, 3, x86, "wall", "", .impls = kernels, .impl_count = 3};
    assert_true(cache_find(store, &sgemm));
    assert_int_equal(sgemm.verdict, KPICK_CLEAR);
    assert_int_equal(kernels[2].state, KPICK_STATE_WINNER);
    assert_int_equal(kernels[2].samples, 9);
    assert_true(kernels[2].estimate_ns == 4120500);
    assert_int_equal(kernels[0].state, KPICK_STATE_SLOWER);
    assert_int_equal(kernels[0].place, 2);
    sgemm.device = "aarch64 0x41 0xd0c, hwcap 10119fff/0, 1 core";
    assert_true(cache_find(store, &sgemm));
    assert_int_equal(sgemm.verdict, KPICK_TIE);
    assert_int_equal(kernels[2].state, KPICK_STATE_TIED);

    static const char *const letters[] = {"a", "b", "c", "d", "e"};
    static const kpick_impl_state states[] = {KPICK_STATE_UNTRIED, KPICK_STATE_FAILED,
                                              KPICK_STATE_DECLINED, KPICK_STATE_UNRESOLVED,
                                              KPICK_STATE_WINNER};
    cache_impl impls[5];
    for (size_t i = 0; i < 5; i++)
        impls[i] = (cache_impl){.name = letters[i], .version = "", .state = KPICK_STATE_RACING};
    const int64_t extremes[] = {INT64_MIN, INT64_MAX, 0};
    cache_decision odd = {"größe \"q\" \\ 行", extremes,       3, "a GPU", "events", "nightly",
                          .impls = impls,      .impl_count = 5};
    assert_true(cache_find(store, &odd));
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(impls[i].state, states[i]);

    impls[0].name = "old";
    impls[1].name = "new";
    cache_decision startup = {"startup", NULL, 0, x86, "wall", "", .impls = impls, .impl_count = 2};
    assert_true(cache_find(store, &startup));
    assert_int_equal(impls[1].state, KPICK_STATE_WINNER);

    startup.is_bucket = true;
    startup.check = "old, f32 1e-5";
    assert_true(cache_find(store, &startup));
    assert_null(impls[0].why);
    assert_int_equal(impls[1].state, KPICK_STATE_REJECTED);
    assert_string_equal(impls[1].why, "output \"c\" is NaN at 3");
    free(impls[1].why);
    cache_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_decision_is_written_at_once_in_the_documented_form),
        scratch_test(the_outcome_follows_names_and_not_positions),
        scratch_test(a_miss_names_the_field_that_differs),
        scratch_test(machines_share_a_file_and_a_miss_is_explained_by_this_one),
        scratch_test(the_latest_decision_stands),
        scratch_test(odd_names_shapes_and_estimates_survive),
        scratch_test(the_largest_op_fits_on_a_line),
        scratch_test(a_decision_that_could_not_be_read_back_is_not_written),
        cmocka_unit_test(a_file_of_format_1_opens_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
