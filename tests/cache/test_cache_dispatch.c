/* The cache as a program sees it: through the public interface, on a fake clock. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cache/scratch.h"

typedef struct {
    const char *name;
    const char *version;
    uint64_t cost_ns;
    bool declines;
} fake_impl;

static const fake_impl slow = {"slow", "1", 900000, false};
static const fake_impl middling = {"middling", "1", 300000, false};
static const fake_impl fast = {"fast", "1", 100000, false};
static const int64_t shape[] = {64, 768};

static uint64_t clock_ns;
static int runs;
static const char *last_run;

static uint64_t read_clock(void *user)
{
    (void)user;
    return clock_ns;
}

static int run_fake(void *args, const kpick_launch *launch)
{
    (void)args;
    const fake_impl *impl = launch->user;
    if (impl->declines)
        return KPICK_DECLINE;
    clock_ns += impl->cost_ns;
    runs++;
    last_run = impl->name;
    return 0;
}

typedef struct {
    const char *path;
    const char *tag;
    uint32_t flags;
    fake_impl impls[3];
    kpick_context *context;
    kpick_op *op;
} program;

static void start(program *self)
{
    kpick_context_options options = {
        .struct_size = sizeof options,
        .cache_path = self->path,
        .now_ns = read_clock,
        .log = record_log,
        .flags = self->flags,
        .cache_tag = self->tag,
    };
    kpick_op_desc op = {.struct_size = sizeof op, .name = "op", .rank = COUNT_OF(shape)};
    logged = (log_record){0};
    runs = 0;
    assert_ok(kpick_context_create(&options, &self->context));
    assert_ok(kpick_op_create(self->context, &op, &self->op));
    for (fake_impl *impl = self->impls; impl < self->impls + 3 && impl->name; impl++) {
        kpick_impl_desc desc = {.struct_size = sizeof desc,
                                .name = impl->name,
                                .version = impl->version,
                                .run = run_fake,
                                .user = impl};
        assert_ok(kpick_op_add(self->op, &desc));
    }
}

/* A whole life of the program, in which "fast" must win. */
static kpick_source tune(program self)
{
    start(&self);
    assert_ok(kpick_tune(self.op, shape, NULL));
    kpick_decision *decision;
    assert_ok(kpick_decision_get(self.op, shape, &decision));
    assert_string_equal(decision->winner, "fast");
    assert_int_equal(decision->verdict, KPICK_CLEAR);
    assert_in_range((uint64_t)decision->estimate_ns, fast.cost_ns - 1, fast.cost_ns + 1);
    kpick_source source = decision->source;
    assert_int_equal(runs == 0, source == KPICK_SOURCE_CACHED);
    kpick_decision_destroy(decision);
    kpick_context_destroy(self.context);
    return source;
}

#define assert_races(...) assert_int_equal(tune((program){__VA_ARGS__}), KPICK_SOURCE_RACED)
#define assert_cached(...) assert_int_equal(tune((program){__VA_ARGS__}), KPICK_SOURCE_CACHED)

TEST(a_warm_context_runs_no_trial_in_any_order_of_impls)
{
    assert_races(CACHE, .impls = {slow, middling, fast});
    assert_cached(CACHE, .impls = {slow, middling, fast});
    assert_cached(CACHE, .impls = {fast, slow, middling});
    assert_string_equal(logged.warning, "");
    assert_int_equal(count_lines(CACHE), 1);
}

TEST(another_version_tag_or_set_of_impls_races_and_the_old_entry_stays)
{
    fake_impl revised = slow;
    revised.version = "2";
    assert_races(CACHE, .impls = {slow, fast});
    assert_races(CACHE, .impls = {revised, fast});
    assert_races(CACHE, .tag = "nightly", .impls = {slow, fast});
    assert_races(CACHE, .impls = {slow, fast, middling});
    assert_races(CACHE, .impls = {middling, fast});
    assert_cached(CACHE, .tag = "nightly", .impls = {slow, fast});
    assert_cached(CACHE, .impls = {slow, fast});
}

TEST(the_environment_gives_the_path_unless_the_options_do)
{
    setenv("KPICK_CACHE", CACHE, 1);
    assert_races("", .impls = {slow, fast});
    assert_races(NULL, .impls = {slow, fast});
    assert_cached(NULL, .impls = {slow, fast});
    assert_races("other.jsonl", .impls = {slow, fast});
    unsetenv("KPICK_CACHE");
    assert_races(NULL, .impls = {slow, fast});
}

static void race_live_and_die(int most_calls)
{
    program self = {CACHE, .impls = {slow, fast}};
    start(&self);
    for (int call = 0; call < most_calls && !kpick_winner(self.op, shape); call++)
        assert_ok(kpick_call(self.op, shape, NULL));
    raise(SIGKILL);
}

TEST(a_live_decision_outlives_a_kill)
{
    assert_int_equal(wait_for(start_child(race_live_and_die, 10000)), -SIGKILL);
    assert_cached(CACHE, .impls = {slow, fast});
}

static const char *first_call_runs(program self)
{
    start(&self);
    assert_ok(kpick_call(self.op, shape, NULL));
    assert_int_equal(runs, 1);
    kpick_context_destroy(self.context);
    return last_run;
}

TEST(a_cached_winner_that_declines_gives_way_to_the_cached_runner_up)
{
    assert_races(CACHE, .impls = {slow, middling, fast});
    fake_impl declining = fast;
    declining.declines = true;
    assert_string_equal(first_call_runs((program){CACHE, .impls = {slow, middling, declining}}),
                        "middling");
}

TEST(a_frozen_context_reads_the_cache_and_never_writes)
{
    const program frozen = {CACHE, .flags = KPICK_CONTEXT_FROZEN, .impls = {slow, fast}};
    assert_string_equal(first_call_runs(frozen), "slow");
    assert_int_equal(access(CACHE, F_OK), -1);

    assert_races(CACHE, .impls = {slow, fast});
    assert_string_equal(first_call_runs(frozen), "fast");
    assert_int_equal(count_lines(CACHE), 1);
}

/* Tunes on too few trials for a final verdict. */
static kpick_verdict tune_in_haste(program *self)
{
    start(self);
    kpick_policy hasty = {.struct_size = sizeof hasty, .max_trials = 4};
    assert_ok(kpick_op_set_policy(self->op, &hasty));
    assert_ok(kpick_tune(self->op, shape, NULL));
    assert_string_equal(kpick_winner(self->op, shape), "fast");
    return kpick_verdict_of(self->op, shape);
}

TEST(a_provisional_verdict_is_cached_and_used_with_or_without_the_flag)
{
    const struct {
        uint32_t flags;
        int runs, lines;
    } lives[] = {{0, 4, 1}, {KPICK_CONTEXT_CACHE_PROVISIONAL, 0, 1}, {0, 0, 1}};
    write_text(CACHE, "");
    for (size_t i = 0; i < COUNT_OF(lives); i++) {
        program self = {CACHE, .flags = lives[i].flags, .impls = {slow, fast}};
        assert_int_equal(tune_in_haste(&self), KPICK_PROVISIONAL);
        assert_int_equal(runs, lives[i].runs);
        assert_int_equal(count_lines(CACHE), lives[i].lines);
        kpick_context_destroy(self.context);
    }
}

TEST(calls_make_a_cached_provisional_verdict_final_and_no_later_one_replaces_that)
{
    program first = {CACHE, .flags = KPICK_CONTEXT_CACHE_PROVISIONAL, .impls = {slow, fast}};
    program second = first;
    tune_in_haste(&first);
    start(&second);
    assert_ok(kpick_call(second.op, shape, NULL));
    assert_int_equal(kpick_verdict_of(second.op, shape), KPICK_PROVISIONAL);
    for (int call = 0; call < 300; call++)
        assert_ok(kpick_call(second.op, shape, NULL));
    assert_int_equal(kpick_verdict_of(second.op, shape), KPICK_CLEAR);

    assert_ok(kpick_tune(first.op, shape, NULL));
    assert_int_equal(kpick_verdict_of(first.op, shape), KPICK_CLEAR);
    assert_int_equal(count_lines(CACHE), 2);
    kpick_context_destroy(first.context);
    kpick_context_destroy(second.context);
    assert_cached(CACHE, .flags = KPICK_CONTEXT_CACHE_PROVISIONAL, .impls = {slow, fast});
}

TEST(an_unusable_cache_costs_one_warning_and_stops_nothing)
{
    write_text(CACHE, "a shopping list\n");
    assert_races(CACHE, .impls = {slow, fast});
    assert_int_equal(logged.warnings, 1);
    assert_races(CACHE "/below", .impls = {slow, fast});
    assert_int_equal(logged.warnings, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_warm_context_runs_no_trial_in_any_order_of_impls),
        scratch_test(another_version_tag_or_set_of_impls_races_and_the_old_entry_stays),
        scratch_test(the_environment_gives_the_path_unless_the_options_do),
        scratch_test(a_live_decision_outlives_a_kill),
        scratch_test(a_cached_winner_that_declines_gives_way_to_the_cached_runner_up),
        scratch_test(a_frozen_context_reads_the_cache_and_never_writes),
        scratch_test(a_provisional_verdict_is_cached_and_used_with_or_without_the_flag),
        scratch_test(calls_make_a_cached_provisional_verdict_final_and_no_later_one_replaces_that),
        scratch_test(an_unusable_cache_costs_one_warning_and_stops_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
