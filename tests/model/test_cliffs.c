/* Costs that jump between neighbouring shapes, under the recorded contention, with and without
 * evidence of stalls. */
#include <math.h>
#include <stdlib.h>

#include "selection/table.h"
#include "simulate/program.h"
#include "support/random.h"
#include "support/testing.h"

enum { IMPLS = 4, CALLS_EACH = 12, TRAINING_SHAPES = 100, SEEDS = 3 };

static trace traces[TABLE_TRACES];
static const program four_impls = {.rank = 2, .impl_count = IMPLS};

/* Impl 1 is best, but for cliffs; the first is the default, and the last is hopeless. */
static program_shape smooth(int64_t size, int64_t kind)
{
    double base_ns = 2000 + 40 * (double)size;
    return (program_shape){{size, kind}, {2 * base_ns, base_ns, 1.5 * base_ns, 40 * base_ns}};
}

static int64_t odd_size(uint64_t *random)
{
    return 101 + 2 * (int64_t)random_below(random, 2000);
}

static double least_ns(const program_shape *shape)
{
    return fmin(fmin(shape->cost_ns[0], shape->cost_ns[1]),
                fmin(shape->cost_ns[2], shape->cost_ns[3]));
}

/* Gives how many of the calls an impl took that is 5 times slower than the best, or worse. */
static int call_many(program_stage *stage, program_shape shape, int calls)
{
    int slow = 0;
    for (int i = 0; i < calls; i++) {
        assert_ok(program_call(stage, &shape));
        slow += shape.cost_ns[stage->last_impl] >= 5 * least_ns(&shape);
    }
    return slow;
}

/* Runs the scenario on an op that has learned the smooth costs, under every trace. */
static void under_contention(void (*scenario)(program_stage *stage, uint64_t *random))
{
    for (uint64_t run = 0; run < 2 * (uint64_t)TABLE_TRACES * SEEDS; run++) {
        program_stage stage;
        program_terms terms = {run, 0.03, &traces[run / 2 % TABLE_TRACES], .has_evidence = run % 2};
        assert_ok(program_open(&four_impls, terms, &stage));
        uint64_t random = run;
        /* The first shape races, and so is one that never comes again. */
        for (int i = 0; i < TRAINING_SHAPES; i++)
            call_many(&stage, smooth(i ? odd_size(&random) : 1002, 0), CALLS_EACH);
        scenario(&stage, &random);
        kpick_context_destroy(stage.context);
    }
}

/* Its first calls may find the cliff, and a race may look over it again. */
static void assert_gets_off(program_stage *stage, program_shape shape)
{
    call_many(stage, shape, 30);
    assert_in_range(call_many(stage, shape, 100), 0, 12);
    call_many(stage, shape, 1500);
    const char *winner = kpick_winner(stage->op, shape.shape);
    assert_non_null(winner);
    assert_true(shape.cost_ns[strtol(winner, NULL, 10)] < 5 * least_ns(&shape));
}

/* Gives the work done over an oracle's, on new shapes around the size. */
static double regret_near(program_stage *stage, int64_t size)
{
    double start_ns = stage->work_ns, oracle_ns = 0;
    for (int64_t near = size - 41; near <= size + 41; near += 2) {
        program_shape shape = smooth(near, 0);
        call_many(stage, shape, 2);
        oracle_ns += 2 * least_ns(&shape);
    }
    return (stage->work_ns - start_ns) / oracle_ns;
}

static void stride(program_stage *stage, uint64_t *random)
{
    program_shape shape = smooth(512 << random_below(random, 3), 0);
    shape.cost_ns[1] *= 15;
    assert_gets_off(stage, shape);
    assert_true(regret_near(stage, shape.shape[0]) < 1.3);
}

TEST(an_impl_that_a_stride_makes_slow_stops_serving_it_and_keeps_its_neighbours)
{
    under_contention(stride);
}

static void all_but_one(program_stage *stage, uint64_t *random)
{
    program_shape shape = smooth(odd_size(random) + 1, 0);
    shape.cost_ns[1] *= 20;
    shape.cost_ns[2] *= 20;
    assert_gets_off(stage, shape);
}

TEST(the_runner_up_may_fall_off_the_same_cliff)
{
    under_contention(all_but_one);
}

static void hidden_gain(program_stage *stage, uint64_t *random)
{
    program_shape shape = smooth(odd_size(random) + 1, 0);
    shape.cost_ns[0] = shape.cost_ns[1] / 10;
    call_many(stage, shape, 6000);
    assert_string_equal(kpick_winner(stage->op, shape.shape), "0");
}

TEST(a_shape_that_matters_finds_a_winner_that_nothing_nearby_suggests)
{
    under_contention(hidden_gain);
}

/* Gives the share of the later calls that were slow. */
static double slow_share(program_stage *stage, uint64_t *random, int calls_each,
                         program_shape (*draw)(uint64_t *random))
{
    int slow = 0, shapes = 2400 / calls_each;
    for (int i = 0; i < shapes; i++) {
        int found = call_many(stage, draw(random), calls_each);
        slow += i >= shapes / 2 ? found : 0;
    }
    return slow / 1200.0;
}

static program_shape past_a_tile(uint64_t *random)
{
    program_shape shape = smooth(odd_size(random), 0);
    shape.cost_ns[1] *= shape.shape[0] > 2048 ? 15 : 1;
    shape.shape[0] += shape.shape[0] > 2048 ? 2100 : 0;
    return shape;
}

static program_shape of_two_dtypes(uint64_t *random)
{
    program_shape shape = smooth(odd_size(random), random_below(random, 2));
    shape.cost_ns[1] *= shape.shape[1] ? 15 : 1;
    return shape;
}

static program_shape with_a_fast_path(uint64_t *random)
{
    program_shape shape = smooth(odd_size(random), random_below(random, 3));
    shape.cost_ns[0] = shape.shape[1] == 2 ? shape.cost_ns[1] / 10 : shape.cost_ns[0];
    return shape;
}

static void fast_path(program_stage *stage, uint64_t *random)
{
    assert_true(slow_share(stage, random, CALLS_EACH, with_a_fast_path) < 0.1);
}

TEST(a_fast_path_for_one_dtype_is_found)
{
    under_contention(fast_path);
}

static void tile(program_stage *stage, uint64_t *random)
{
    assert_true(slow_share(stage, random, CALLS_EACH, past_a_tile) < 0.04);
}

static void dtype(program_stage *stage, uint64_t *random)
{
    assert_true(slow_share(stage, random, 1, of_two_dtypes) < 0.04);
}

TEST(a_tile_boundary_is_learned)
{
    under_contention(tile);
}

TEST(an_integer_that_is_a_dtype_is_learned_from_shapes_called_once)
{
    under_contention(dtype);
}

static void calm(program_stage *stage, uint64_t *random)
{
    double start_ns = stage->work_ns, oracle_ns = 0;
    uint64_t hopeless_runs = stage->impls[3].runs;
    for (int i = 0; i < 300; i++) {
        program_shape shape = smooth(odd_size(random), 0);
        call_many(stage, shape, CALLS_EACH);
        oracle_ns += CALLS_EACH * least_ns(&shape);
    }
    assert_true(stage->work_ns - start_ns < 1.1 * oracle_ns);
    assert_in_range(stage->impls[3].runs - hopeless_runs, 0, 2);
}

TEST(stalls_do_not_poison_the_model_and_a_hopeless_impl_is_left_alone)
{
    under_contention(calm);
}

static int load_traces(void **state)
{
    (void)state;
    return (int)table_load_traces(traces);
}

static int free_traces(void **state)
{
    (void)state;
    for (size_t i = 0; i < TABLE_TRACES; i++)
        trace_free(&traces[i]);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            an_impl_that_a_stride_makes_slow_stops_serving_it_and_keeps_its_neighbours),
        cmocka_unit_test(the_runner_up_may_fall_off_the_same_cliff),
        cmocka_unit_test(a_shape_that_matters_finds_a_winner_that_nothing_nearby_suggests),
        cmocka_unit_test(a_fast_path_for_one_dtype_is_found),
        cmocka_unit_test(a_tile_boundary_is_learned),
        cmocka_unit_test(an_integer_that_is_a_dtype_is_learned_from_shapes_called_once),
        cmocka_unit_test(stalls_do_not_poison_the_model_and_a_hopeless_impl_is_left_alone),
    };
    return cmocka_run_group_tests(tests, load_traces, free_traces);
}
