/* The model alone. */
#include <math.h>

#include "model/model.h"
#include "support/random.h"
#include "support/testing.h"

static double true_ns(const int64_t *shape, uint32_t impl)
{
    double size = (double)shape[0];
    return impl == 0 ? size * size : 300 * size;
}

static double predicted_ns(const model *costs, const int64_t *shape, uint32_t impl)
{
    prediction guess = {.impl = impl};
    model_predict(costs, shape, &guess, 1, sizeof guess);
    return exp((double)guess.cost);
}

static double error_at(const model *costs, int64_t size, int64_t other, uint32_t impl)
{
    const int64_t shape[] = {size, other};
    return fabs(log(predicted_ns(costs, shape, impl) / true_ns(shape, impl)));
}

/* The second integer does not matter. */
static model *taught(uint64_t seed, int lessons)
{
    model *costs = model_create(2);
    assert_non_null(costs);
    for (int i = 0; i < lessons; i++) {
        const int64_t shape[] = {(int64_t)(10 * pow(1000, random_unit(&seed))),
                                 1 + random_below(&seed, 1000)};
        uint32_t impl = random_below(&seed, 2);
        model_learn(costs, (model_point){shape, impl, true_ns(shape, impl), 0.001}, 0.2);
        if (i % 20 == 19 && i < 200)
            model_fit(costs);
    }
    return costs;
}

TEST(it_predicts_unseen_shapes_and_ignores_an_integer_that_does_not_matter)
{
    model *costs = taught(1, 120);
    for (int64_t size = 21; size < 8000; size = 3 * size + 2)
        for (uint32_t impl = 0; impl < 2; impl++)
            assert_true(error_at(costs, size, 1001 + 2 * size, impl) < 0.15);
    model_destroy(costs);
}

TEST(one_slow_sample_hardly_moves_it)
{
    for (int stall = 3; stall < 10000; stall *= 7) {
        model *costs = taught(2, 120);
        const int64_t shape[] = {501, 7};
        model_learn(costs, (model_point){shape, 1, stall * true_ns(shape, 1), 0.001}, 0.2);
        assert_true(error_at(costs, 503, 7, 1) < 0.15);
        model_destroy(costs);
    }
}

TEST(its_points_are_bounded_and_say_all_that_it_knows)
{
    model *costs = taught(3, 1500), *copy = model_create(2);
    assert_int_equal(model_point_count(costs), MODEL_MAX_POINTS / 2); /* with so few impls */
    double settings[MODEL_MAX_SETTINGS];
    model_set_settings(copy, settings, model_get_settings(costs, settings));
    for (size_t i = 0; i < model_point_count(costs); i++)
        model_add(copy, model_point_at(costs, i));
    for (int64_t size = 11; size < 10000; size *= 2) {
        const int64_t shape[] = {size, 5};
        assert_true(fabs(log(predicted_ns(costs, shape, 0) / predicted_ns(copy, shape, 0))) < 0.02);
    }
    model_destroy(costs);
    model_destroy(copy);
}

TEST(doubt_grows_with_distance_and_is_greatest_for_an_impl_never_run)
{
    model *costs = taught(4, 60);
    float doubts[2][3];
    for (int far = 0; far < 2; far++) {
        const int64_t shape[] = {far ? 100000001 : 301, 33};
        prediction guesses[] = {{.impl = 0}, {.impl = 1}, {.impl = 4095}};
        model_predict(costs, shape, guesses, 3, sizeof *guesses);
        model_weigh_doubts(costs, shape, 0, false, guesses, 3, sizeof *guesses);
        for (int i = 0; i < 3; i++)
            doubts[far][i] = guesses[i].doubt;
        assert_true(doubts[far][0] == 0 && doubts[far][1] < doubts[far][2]);
    }
    assert_true(doubts[1][1] > 2 * doubts[0][1]);
    model_destroy(costs);
}

TEST(any_integers_and_times_give_finite_predictions)
{
    static const int64_t values[] = {0, 1, -1, 4096, INT64_MAX, INT64_MAX - 1, INT64_MIN};
    static const double times_ns[] = {1e-3, 1, 1e9, 9e18, 0, -1, NAN, HUGE_VAL};
    model *costs = model_create(MODEL_MAX_RANK);
    uint64_t seed = 5;
    for (int i = 0; i < 600; i++) {
        int64_t shape[MODEL_MAX_RANK];
        for (size_t j = 0; j < MODEL_MAX_RANK; j++)
            shape[j] = values[random_below(&seed, j < 3 || i % 2 ? COUNT_OF(values) : 1)];
        double cost_ns = i ? times_ns[random_below(&seed, COUNT_OF(times_ns))] : 1;
        model_learn(costs, (model_point){shape, random_below(&seed, 3), cost_ns, 0}, 0);
        if (i % 100 == 99)
            model_fit(costs);
        prediction guess = {.impl = 1};
        model_predict(costs, shape, &guess, 1, sizeof guess);
        float doubt = model_weigh_doubts(costs, shape, 0, false, &guess, 1, sizeof guess);
        assert_true(isfinite(guess.cost) && isfinite(guess.doubt) && isfinite(doubt));
    }
    model_destroy(costs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_predicts_unseen_shapes_and_ignores_an_integer_that_does_not_matter),
        cmocka_unit_test(one_slow_sample_hardly_moves_it),
        cmocka_unit_test(its_points_are_bounded_and_say_all_that_it_knows),
        cmocka_unit_test(doubt_grows_with_distance_and_is_greatest_for_an_impl_never_run),
        cmocka_unit_test(any_integers_and_times_give_finite_predictions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
