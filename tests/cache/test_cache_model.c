/* What an op's model stores, and the decisions that it learns from. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cache/scratch.h"

static void assert_no_model(cache *store, const cache_decision *key)
{
    cache_model found;
    assert_false(cache_find_model(store, key, &found));
    assert_null(found.costs);
}

static void release(cache_model *found)
{
    free(found->costs);
    free(found->settings);
}

TEST(a_model_comes_back_in_the_callers_order_of_impls)
{
    cache *store = open_cache(CACHE);
    put_model(store, 7);
    cache_close(store);
    assert_string_equal(read_text(CACHE), MODEL(7) "\n");

    store = open_cache(CACHE);
    example space;
    cache_decision *key = make_example(&space, 0, NULL);
    key->shape = NULL;
    key->verdict = KPICK_PROVISIONAL;
    space.impls[0].name = "b";
    space.impls[1].name = "a";
    cache_model found;
    assert_true(cache_find_model(store, key, &found));
    assert_int_equal(found.cost_count, 2);
    assert_int_equal(found.setting_count, 2);
    assert_true(found.settings[0] == 0.5 && found.settings[1] == 0);
    assert_true(found.costs[0].shape[0] == 7 && found.costs[0].impl == 1);
    assert_true(found.costs[0].cost_ns == 1.5 && found.costs[0].noise == 0.0025);
    assert_true(found.costs[1].shape[0] == -3 && found.costs[1].impl == 0);
    release(&found);
    cache_close(store);
}

static void take_search(const int64_t *shape, const search_log *log, const json_t *fields,
                        void *seen)
{
    assert_string_equal(search_log_parameter(fields, 1), "unroll");
    assert_true(shape[1] == 96 && log->count == 2 && log->results[0].outcome == POINT_FAILED);
    assert_true(log->finalist_count == 1 && search_log_point(log, log->finalists[0])[0] == 4);
    assert_true(log->results[1].cost_ns == 757e3 && log->results[1].build_ns == 1.1e9);
    assert_true(log->grid == 0x5f1c0a9e33d2b7c4 && log->spent_ns == 2.1e9);
    ++*(int *)seen;
}

TEST(format_2_stays_readable)
{
    cache *store = open_cache("tests/cache/format-2.jsonl");
    cache_impl impls[] = {{.name = "packed", .version = "2"}, {.name = "reference", .version = ""}};
    cache_decision key = {"sgemm", NULL, 3,           "a CPU", "wall",
                          "t",     true, "reference", impls,   .impl_count = 2};
    cache_model found;
    assert_true(cache_find_model(store, &key, &found));
    assert_true(found.costs[0].shape[2] == 768 && found.costs[0].impl == 0);
    assert_true(found.costs[0].cost_ns == 4120500 && found.costs[1].noise == 0.01);
    release(&found);
    int searches = 0;
    key = (cache_decision){"gemm",
                           NULL,
                           2,
                           "a CPU",
                           "wall",
                           "",
                           .impls = &(cache_impl){.name = "tiled", .version = "1"},
                           .impl_count = 1};
    cache_visit_searches(store, &key, take_search, &searches);
    assert_int_equal(searches, 1);
    cache_close(store);
}

TEST(each_part_of_the_key_invalidates_a_model)
{
    cache *store = open_cache(NULL);
    put_model(store, 7);
    for (int part = 0; part < 10; part++) {
        example space;
        cache_decision *key = make_example(&space, 0, NULL);
        const char **texts[] = {&key->op,
                                &key->device,
                                &key->clock,
                                &key->tag,
                                &key->check,
                                &space.impls[0].name,
                                &space.impls[1].version};
        if (part < 7)
            *texts[part] = "other";
        key->rank += part == 7;
        key->impl_count -= part == 8;
        key->is_bucket = part == 9;
        assert_no_model(store, key);
    }
    assert_int_equal(modelled_number(store), 7);
    cache_close(store);
}

TEST(a_model_and_a_decision_never_stand_for_each_other)
{
    for (size_t rank = 0; rank < 2; rank++) {
        cache *store = open_cache(NULL);
        example space;
        cache_decision *key = make_example(&space, 0, "a");
        key->rank = rank;
        cache_put_model(store, key, &(cache_model){0});
        assert_false(cache_find(store, key));
        assert_false(cache_may_have_shape(store, "op", key->shape, rank));
        cache_put(store, key);
        cache_model found;
        assert_true(cache_find(store, key) && cache_find_model(store, key, &found));
        release(&found);
        cache_close(store);
    }
}

TEST(the_latest_model_stands_in_each_layer)
{
    write_text("shipped", MODEL(1) "\n");
    cache *store = open_cache(CACHE);
    assert_ok(cache_add_shipped(store, "shipped"));
    assert_int_equal(modelled_number(store), 1);
    put_model(store, 2);
    assert_int_equal(modelled_number(store), 2);
    assert_ok(cache_import(store, MODEL(3), strlen(MODEL(3))));
    char *text;
    size_t size;
    assert_ok(cache_export(store, &text, &size));
    assert_string_equal(text, MODEL(3) "\n");
    free(text);
    cache_close(store);

    /* The second is in another form, which only Jansson reads. */
    write_text(CACHE, MODEL(1) "\n{\"kpick_cache\": 2, "
                               "\"op\":\"op\",\"rank\":1,\"impls\":[[\"b\",\"1\"],[\"a\",\"1\"]],"
                               "\"costs\":[[[4],0,1,0,\"more\"]],\"settings\":[]," LINE_TAIL
                               ",\"kind\":\"model\"}\n");
    store = open_cache(CACHE);
    assert_int_equal(modelled_number(store), 4);
    assert_int_equal(logged.warnings, 0);
    cache_close(store);
}

TEST(the_largest_models_are_compacted_long_before_they_fill_the_file)
{
    static cache_cost costs[CACHE_MAX_COSTS];
    static double settings[CACHE_MAX_SETTINGS];
    for (size_t i = 0; i < CACHE_MAX_COSTS; i++) {
        costs[i] = (cache_cost){.cost_ns = i ? INFINITY : 0, .noise = 1e300};
        for (size_t axis = 0; axis < KPICK_MAX_RANK; axis++)
            costs[i].shape[axis] = axis % 2 ? INT64_MIN : INT64_MAX;
    }
    example space;
    cache_decision *key = make_example(&space, 0, NULL);
    key->rank = KPICK_MAX_RANK;
    cache *store = open_cache(CACHE);
    for (int repeat = 0; repeat < 3; repeat++)
        cache_put_model(store, key,
                        &(cache_model){costs, CACHE_MAX_COSTS, settings, CACHE_MAX_SETTINGS});
    struct stat file;
    assert_int_equal(stat(CACHE, &file), 0);
    assert_in_range(file.st_size, 1 << 20, 2 << 20);

    cache_model found;
    assert_true(cache_find_model(store, key, &found));
    assert_true(found.costs[0].cost_ns == 0.001 && found.costs[1].cost_ns > 1e14);
    assert_memory_equal(found.costs[CACHE_MAX_COSTS - 1].shape, costs[0].shape,
                        sizeof costs[0].shape);
    release(&found);
    cache_close(store);
}

TEST(a_model_that_could_not_be_read_back_is_not_stored)
{
    static cache_cost costs[CACHE_MAX_COSTS + 1];
    static double settings[CACHE_MAX_SETTINGS + 1];
    const cache_model models[] = {
        {costs, COUNT_OF(costs), NULL, 0},
        {NULL, 0, settings, COUNT_OF(settings)},
        {NULL, 0, &(double){-1}, 1},
        {&(cache_cost){.impl = 2}, 1, NULL, 0},
        {&(cache_cost){.cost_ns = NAN}, 1, NULL, 0},
        {&(cache_cost){.noise = -1}, 1, NULL, 0},
    };
    cache *store = open_cache(CACHE);
    put_model(store, 7);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        example space;
        cache_put_model(store, make_example(&space, 0, NULL), &models[i]);
        assert_int_equal(logged.warnings, i + 1);
        assert_contains(logged.warning, "op: not cached: the model has");
    }
    assert_int_equal(modelled_number(store), 7);
    cache_close(store);
    assert_string_equal(read_text(CACHE), MODEL(7) "\n");
}

static void assert_is_damage(const char *line, const char *cause)
{
    char text[1024];
    snprintf(text, sizeof text, MODEL(1) "\n%s\n", line);
    write_text(CACHE, text);
    put_once(CACHE, 0);
    assert_contains(logged.warning, cause);
    assert_string_equal(read_text(CACHE), MODEL(1) "\n" LINE(0) "\n");
}

TEST(a_damaged_model_is_reported_and_dropped)
{
    static const char *const cases[][3] = {
        {"\"rank\":1", "\"rank\":17", "line 2 has no \"rank\""},
        {"\"rank\":1", "\"rank\":2", "not of the model's rank"},
        {"[9],0", "[9],2", "an impl that it does not list"},
        {"[9],0", "[9],-1", "an impl that it does not list"},
        {"1500", "0", "time or noise"},
        {"1500", "1.5", "time or noise"},
        {"2500", "-2500", "time or noise"},
        {",2500", "", "time or noise"},
        {"500000", "-5", "has a setting"},
        {"settings", "sittings", "has no \"settings\""},
        {"costs", "casts", "has no \"costs\""},
        {"\"b\"", "\"a\"", "names an impl twice"},
        {"\"b\",\"1\"", "\"b\"", "is not [name, version]"},
        {"\"cpu\"", "1", "has no \"device\""},
        {"[9]", "[9", "is not valid JSON"},
    };
    static const char sound[] = MODEL(9);
    char line[512];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *at = strstr(sound, cases[i][0]);
        snprintf(line, sizeof line, "%.*s%s%s", (int)(at - sound), sound, cases[i][1],
                 at + strlen(cases[i][0]));
        assert_is_damage(line, cases[i][2]);
    }
    for (int cut = 1; cut < (int)strlen(sound); cut += 7) {
        snprintf(line, sizeof line, "%.*s", cut, sound);
        assert_is_damage(line, "line 2 is cut short");
    }
}

typedef struct {
    cache *store;
    size_t count;
    int64_t numbers[200];
    int won_by_b;
} visits;

static void note_visit(const cache_decision *found, void *user)
{
    visits *seen = user;
    seen->numbers[seen->count++] = found->shape[0];
    seen->won_by_b += found->impls[0].state != KPICK_STATE_WINNER;
    winner_of(seen->store, 0); /* which would hang under a lock */
}

static visits visit(cache *store, size_t most)
{
    example space;
    visits seen = {.store = store};
    cache_decision *key = make_example(&space, 0, NULL);
    key->shape = NULL;
    key->impls = NULL;
    cache_visit_decisions(store, key, most, note_visit, &seen);
    return seen;
}

TEST(a_visit_takes_the_decisions_of_any_shape_impls_check_and_verdict)
{
    write_text("shipped", LINE(0) "\n" LINE(1) "\n" MODEL(1));
    cache *store = open_cache(NULL);
    assert_int_equal(visit(store, 10).count, 0);
    assert_ok(cache_add_shipped(store, "shipped"));
    put_number(store, 1, "b");
    for (int part = 0; part < 9; part++) {
        example space;
        cache_decision *other = make_example(&space, 2, "a");
        const char **texts[] = {&other->op, &other->device, &other->clock, &other->tag,
                                &other->check};
        if (part < 5)
            *texts[part] = "other";
        other->rank += part == 5;
        other->is_bucket = part == 6;
        other->verdict = part == 7 ? KPICK_PROVISIONAL : KPICK_TIE;
        other->impl_count -= part == 8; /* visited, as are parts 4 and 7 */
        cache_put(store, other);
    }
    visits seen = visit(store, 10);
    assert_int_equal(seen.count, 5);
    assert_int_equal(
        seen.numbers[0] + seen.numbers[1] + seen.numbers[2] + seen.numbers[3] + seen.numbers[4], 7);
    assert_int_equal(seen.won_by_b, 1);
    assert_int_equal(visit(store, 3).count, 3);
    assert_int_equal(visit(store, 0).count, 0);
    cache_close(store);
}

TEST(a_visit_chooses_evenly_and_whatever_the_order_of_lines)
{
    enum { ENTRIES = 1000, MOST = 200 };
    cache *rising = open_cache(CACHE), *falling = open_cache(NULL);
    for (int number = 0; number < ENTRIES; number++) {
        put_number(rising, number, "a");
        if (number == ENTRIES / 2)
            assert_ok(cache_add_shipped(falling, CACHE));
    }
    for (int number = ENTRIES - 1; number > ENTRIES / 4; number--)
        put_number(falling, number, "b");
    visits one = visit(rising, MOST), other = visit(falling, MOST);
    assert_int_equal(one.count, MOST);
    assert_memory_equal(one.numbers, other.numbers, sizeof one.numbers);
    int quarters[4] = {0};
    for (size_t i = 0; i < MOST; i++)
        quarters[one.numbers[i] * 4 / ENTRIES]++;
    for (size_t i = 0; i < 4; i++)
        assert_in_range(quarters[i], 30, 70);
    cache_close(rising);
    cache_close(falling);
}

TEST(a_shape_may_be_there_whichever_way_it_came)
{
    write_text(CACHE, LINE(0) "\n");
    write_text("shipped", LINE(1) "\n");
    cache *store = open_cache(CACHE);
    assert_ok(cache_add_shipped(store, "shipped"));
    assert_ok(cache_import(store, LINE(2), strlen(LINE(2))));
    example space;
    make_example(&space, 3, "a")->verdict = KPICK_PROVISIONAL;
    cache_put(store, &space.decision);
    for (int64_t number = 0; number < 1000; number++) {
        assert_int_equal(cache_may_have_shape(store, "op", &number, 1), number < 4);
        assert_false(cache_may_have_shape(store, "other", &number, 1));
    }
    cache_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_model_comes_back_in_the_callers_order_of_impls),
        cmocka_unit_test(format_2_stays_readable),
        scratch_test(each_part_of_the_key_invalidates_a_model),
        scratch_test(a_model_and_a_decision_never_stand_for_each_other),
        scratch_test(the_latest_model_stands_in_each_layer),
        scratch_test(the_largest_models_are_compacted_long_before_they_fill_the_file),
        scratch_test(a_model_that_could_not_be_read_back_is_not_stored),
        scratch_test(a_damaged_model_is_reported_and_dropped),
        scratch_test(a_visit_takes_the_decisions_of_any_shape_impls_check_and_verdict),
        scratch_test(a_visit_chooses_evenly_and_whatever_the_order_of_lines),
        scratch_test(a_shape_may_be_there_whichever_way_it_came),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
