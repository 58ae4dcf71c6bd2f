/* Collective ops, on threads that stand for ranks, through a transport that only barriers make. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <kpick/suite.h>

#include "dispatch/op.h"
#include "support/rig.h"

enum { RANKS = 3, CALLS = 600 };

typedef struct {
    rig *world;
    bool tunes;
    uint64_t offered[8];
    long agreements;
    char ran[CALLS + 1]; /* each call's impl, by initial; '!' for an error */
    kpick_status first_error;
    char message[200];
    int64_t shapes; /* if set, the calls go through this many */
} rank;

static rank ranks[RANKS];
static pthread_barrier_t barrier;

static int agree(uint64_t *values, size_t count, void *user)
{
    rank *self = user;
    self->agreements++;
    memcpy(self->offered, values, count * sizeof *values);
    pthread_barrier_wait(&barrier);
    for (int other = 0; other < RANKS; other++)
        for (size_t i = 0; i < count; i++)
            if (ranks[other].offered[i] > values[i])
                values[i] = ranks[other].offered[i];
    pthread_barrier_wait(&barrier);
    return 0;
}

static void note_run(fake_impl *self)
{
    *(char *)self->world->scenario = self->name[0];
    rig_work(self->world, self->cost_ns);
}

/* Each rank has its own favourite, its own seed and its own order; "d" is best at the slowest. */
static void set_up_shaped(const char *const cache_paths[RANKS], int rank_without_d,
                          size_t shape_rank)
{
    pthread_barrier_init(&barrier, NULL, RANKS);
    for (int r = 0; r < RANKS; r++) {
        rig *world = rig_open((rig_options){.seed = (uint64_t)r,
                                            .rank = shape_rank,
                                            .cache_path = cache_paths ? cache_paths[r] : NULL});
        ranks[r] = (rank){.world = world};
        for (int place = 0; place < 4; place++) {
            int i = (place + r) % 4;
            if (i != 3 || r != rank_without_d)
                rig_add(world, (char[]){(char)('a' + i), 0},
                        i == r   ? 100
                        : i == 3 ? 1000
                                 : 3000 * (i + 1))
                    ->behave = note_run;
        }
        assert_ok(
            kpick_op_set_collective(world->op, &(kpick_agreement){sizeof(kpick_agreement), RANKS,
                                                                  agree, .user = &ranks[r]}));
    }
}

static void set_up(const char *const cache_paths[RANKS], int rank_without_d)
{
    set_up_shaped(cache_paths, rank_without_d, 0);
}

static fake_impl *impl_on(int r, char name)
{
    fake_impl *each = ranks[r].world->impls;
    while (each->name[0] != name)
        each++;
    return each;
}

static void *run_rank(void *user)
{
    rank *self = user;
    for (int i = 0; i < CALLS; i++) {
        self->world->scenario = &self->ran[i];
        int64_t shape = self->shapes ? 1000 + self->shapes + i % self->shapes : 0;
        kpick_status status =
            (self->tunes && i == 0 ? kpick_tune : kpick_call)(self->world->op, &shape, NULL);
        if (status != KPICK_OK && self->first_error == KPICK_OK) {
            self->first_error = status;
            snprintf(self->message, sizeof self->message, "%s", kpick_last_error());
        }
        if (status != KPICK_OK || !self->ran[i])
            self->ran[i] = status == KPICK_OK ? '-' : '!';
    }
    return NULL;
}

/* Every rank must have run the same impl on every call, and the last must be `last`, if set. */
static void run_all(char last)
{
    pthread_t threads[RANKS];
    for (int r = 0; r < RANKS; r++)
        assert_int_equal(pthread_create(&threads[r], NULL, run_rank, &ranks[r]), 0);
    for (int r = 0; r < RANKS; r++)
        pthread_join(threads[r], NULL);
    for (int r = 0; r < RANKS; r++) {
        assert_string_equal(ranks[r].ran, ranks[0].ran);
        if (last)
            assert_int_equal(ranks[r].ran[CALLS - 1], last);
    }
}

static void tear_down(void)
{
    for (int r = 0; r < RANKS; r++)
        rig_close(ranks[r].world);
    pthread_barrier_destroy(&barrier);
}

TEST(the_slowest_rank_decides_and_locked_in_calls_do_not_communicate)
{
    for (int tunes = 0; tunes < 2; tunes++) {
        set_up(NULL, -1);
        for (int r = 0; r < RANKS; r++)
            ranks[r].tunes = tunes;
        run_all('d');
        assert_decided(ranks[1].world, "d", KPICK_CLEAR);
        assert_int_equal(strspn(ranks[0].ran + 1, "d") == CALLS - 1, tunes);
        long agreements = ranks[0].agreements;
        run_all('d');
        assert_int_equal(ranks[0].agreements, agreements);
        tear_down();
    }
}

TEST(predictions_keep_the_ranks_together_even_if_their_models_differ)
{
    set_up_shaped(NULL, -1, 1);
    static const int64_t shapes[] = {1, CALLS, CALLS / 3, 2, 2, 2};
    for (size_t phase = 0; phase < COUNT_OF(shapes); phase++) {
        for (int r = 0; r < RANKS; r++)
            ranks[r].shapes = shapes[phase];
        /* As a cache of its own might have taught it. */
        for (int64_t near = 1001; phase == 2 && near < 1005; near++)
            learner_add(&ranks[1].world->op->model, (model_point){&near, 0, 10, 0.001});
        long before = impl_on(0, 'd')->runs;
        run_all(0);
        assert_true(phase != 1 || impl_on(0, 'd')->runs - before > CALLS * 9 / 10);
    }
    for (int r = 0; r < RANKS; r++) {
        assert_int_equal(ranks[r].first_error, KPICK_OK);
        assert_string_equal(kpick_winner(ranks[r].world->op, (int64_t[]){1003}), "d");
    }
    tear_down();
}

TEST(triggers_and_changes_keep_the_ranks_together)
{
    set_up(NULL, -1);
    for (int r = 0; r < RANKS; r++)
        rig_set_policy(ranks[r].world, (kpick_policy){.rerace_after_calls = 200});
    run_all('d');
    assert_int_equal(rig_decision(ranks[2].world).races, 3);
    for (int r = 0; r < RANKS; r++) {
        assert_ok(kpick_op_set_policy(ranks[r].world->op, NULL));
        rig_add(ranks[r].world, "e", 10)->behave = note_run;
    }
    run_all('e');
    tear_down();
}

TEST(an_impl_that_one_rank_lacks_runs_on_none)
{
    set_up(NULL, 1);
    run_all('a');
    assert_null(strchr(ranks[0].ran, 'd'));
    tear_down();
}

TEST(a_failure_or_a_decline_on_one_rank_takes_the_impl_out_on_all)
{
    for (int declines = 0; declines < 2; declines++) {
        set_up(NULL, -1);
        impl_on(2, 'd')->code = declines ? KPICK_DECLINE : 5;
        run_all('a');
        assert_ptr_equal(strchr(ranks[0].ran, '!'), strrchr(ranks[0].ran, '!'));
        assert_int_equal(ranks[0].first_error, KPICK_ERROR_IMPL_FAILED);
        assert_contains(ranks[0].message, "\"d\" failed on another rank");
        assert_contains(ranks[2].message, declines ? "declined" : "code 5");
        tear_down();
    }
}

static void fail_in_second_race(fake_impl *self)
{
    note_run(self);
    self->code = self->runs == 213 ? 5 : 0;
}

TEST(so_does_the_standing_winners_in_a_later_race)
{
    set_up(NULL, -1);
    for (int r = 0; r < RANKS; r++)
        rig_set_policy(ranks[r].world, (kpick_policy){.rerace_after_calls = 200});
    impl_on(1, 'd')->behave = fail_in_second_race;
    run_all('a');
    assert_contains(ranks[0].message, "\"d\" failed on another rank");
    tear_down();
}

TEST(a_cache_counts_only_if_every_rank_has_the_same_hit)
{
    char paths[RANKS][32];
    for (int r = 0; r < RANKS; r++)
        close(mkstemp(memcpy(paths[r], "/tmp/kpick-test-XXXXXX", sizeof "/tmp/kpick-test-XXXXXX")));
    for (int start = 0; start < 3; start++) {
        if (start == 2) {
            assert_int_equal(truncate(paths[1], 0), 0);
            assert_int_equal(truncate(paths[2], 40), 0);
        }
        set_up((const char *[]){paths[0], paths[1], paths[2]}, -1);
        run_all('d');
        assert_int_equal(strspn(ranks[0].ran, "d") == CALLS, start == 1);
        tear_down();
    }
    for (int r = 0; r < RANKS; r++)
        unlink(paths[r]);
}

static int prepare_unless_told(const int64_t *shape, void *user, void **prepared)
{
    (void)shape;
    *prepared = NULL;
    return ((const fake_impl *)user)->code;
}

static int run_prepared(void *args, const kpick_launch *launch)
{
    (void)args;
    note_run(launch->user);
    return 0;
}

TEST(a_cached_or_forced_winner_that_one_rank_cannot_prepare_runs_on_none)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    for (int start = 0; start < 3; start++) {
        fake_impl best[RANKS];
        set_up((const char *[]){path, path, path}, -1);
        for (int r = 0; r < RANKS; r++) {
            best[r] = (fake_impl){ranks[r].world, "e", .cost_ns = 10, .code = start > 0 && r == 1};
            kpick_impl_desc desc = {sizeof desc, "e", .run = run_prepared, .user = &best[r],
                                    .prepare = prepare_unless_told};
            assert_ok(kpick_op_add(ranks[r].world->op, &desc));
            assert_ok(kpick_force(ranks[r].world->op, start == 1 ? "e" : NULL));
        }
        run_all("e!d"[start]);
        tear_down();
    }
    unlink(path);
}

TEST(an_import_on_one_rank_leaves_the_op_alone)
{
    set_up(NULL, -1);
    run_all('d');
    assert_ok(kpick_cache_import(ranks[0].world->context, "", 0));
    assert_decided(ranks[0].world, "d", KPICK_CLEAR);
    run_all('d');
    tear_down();
}

TEST(ranks_that_differ_all_say_so_and_run_nothing)
{
    set_up(NULL, -1);
    assert_ok(kpick_force(ranks[1].world->op, "a"));
    run_all('!');
    assert_int_equal(ranks[0].first_error, KPICK_ERROR_DISAGREEMENT);
    assert_int_equal(ranks[1].world->runs, 0);
    assert_ok(kpick_force(ranks[0].world->op, "a"));
    assert_ok(kpick_force(ranks[2].world->op, "a"));
    run_all('a');
    tear_down();
}

TEST(what_could_part_the_ranks_is_refused)
{
    set_up(NULL, -1);
    kpick_op *op = ranks[0].world->op;
    kpick_plan *plan;
    kpick_suite *suite;
    assert_ok(kpick_suite_create(&suite));
    assert_refused(kpick_suite_add_op(suite, &(kpick_suite_op){sizeof(kpick_suite_op), .op = op}),
                   KPICK_ERROR_INVALID, "suite");
    assert_refused(kpick_plan_get_serve_only(op, NULL, &plan), KPICK_ERROR_INVALID, "serve-only");
    assert_refused(kpick_op_set_policy(op, &(kpick_policy){sizeof(kpick_policy), .watch_every = 9}),
                   KPICK_ERROR_INVALID, "watch");
    assert_refused(
        kpick_op_set_collective(op, &(kpick_agreement){sizeof(kpick_agreement), 2, .agree = agree}),
        KPICK_ERROR_DUPLICATE, "already");
    kpick_suite_destroy(suite);
    tear_down();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slowest_rank_decides_and_locked_in_calls_do_not_communicate),
        cmocka_unit_test(predictions_keep_the_ranks_together_even_if_their_models_differ),
        cmocka_unit_test(triggers_and_changes_keep_the_ranks_together),
        cmocka_unit_test(an_impl_that_one_rank_lacks_runs_on_none),
        cmocka_unit_test(a_failure_or_a_decline_on_one_rank_takes_the_impl_out_on_all),
        cmocka_unit_test(so_does_the_standing_winners_in_a_later_race),
        cmocka_unit_test(a_cache_counts_only_if_every_rank_has_the_same_hit),
        cmocka_unit_test(a_cached_or_forced_winner_that_one_rank_cannot_prepare_runs_on_none),
        cmocka_unit_test(an_import_on_one_rank_leaves_the_op_alone),
        cmocka_unit_test(ranks_that_differ_all_say_so_and_run_nothing),
        cmocka_unit_test(what_could_part_the_ranks_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
