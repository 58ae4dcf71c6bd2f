/* The promise holds for a search: under contention it does not end on a 10x-slower point. */
#include <kpick/space.h>

#include "selection/table.h"
#include "support/random.h"
#include "support/testing.h"

enum { POINTS = 9 };

typedef struct {
    trace_player player;
    double fast_ns;
    int64_t fast;
} contest;

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape;
    trace_work(&((contest *)user)->player, 3e7);
    *state = (void *)point;
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    (void)args;
    contest *self = launch->user;
    trace_work(&self->player, self->fast_ns * (*(int64_t *)launch->state == self->fast ? 1 : 10));
    return 0;
}

static bool picks_the_fast_point(contest *self, uint64_t seed, bool has_evidence)
{
    static const int64_t values[POINTS] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    kpick_context *context;
    kpick_op *op;
    kpick_context_options options = {sizeof options,
                                     "",
                                     seed,
                                     trace_now_ns,
                                     has_evidence ? trace_stalled_ns : NULL,
                                     .clock_user = &self->player};
    kpick_space_desc desc = {
        sizeof desc,        "s",        NULL,        &(kpick_parameter){"x", values, POINTS}, 1,
        .prepare = prepare, .run = run, .user = self};
    assert_ok(kpick_context_create(&options, &context));
    assert_ok(kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "op"}, &op));
    assert_ok(kpick_op_add_space(op, &desc));
    assert_ok(kpick_tune(op, NULL, NULL));
    bool is_right = *kpick_winning_point(op, NULL) == self->fast;
    kpick_context_destroy(context);
    return is_right;
}

TEST(the_one_fast_point_wins_on_every_trace)
{
    static const double costs_ns[] = {5e3, 5e4, 4.5e5, 3e6};
    trace traces[TABLE_TRACES];
    assert_ok(table_load_traces(traces));
    uint64_t random = 1;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        contest self = {trace_play(&traces[seed % TABLE_TRACES], random_unit(&random)),
                        costs_ns[seed / TABLE_TRACES % 4], random_below(&random, POINTS)};
        if (!picks_the_fast_point(&self, seed, seed / 20 % 2))
            fail_msg("seed %d picked a 10x-slower point", (int)seed);
    }
    for (size_t i = 0; i < TABLE_TRACES; i++)
        trace_free(&traces[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_one_fast_point_wins_on_every_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
