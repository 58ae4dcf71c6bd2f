/* The search alone. */
#include <math.h>
#include <stdlib.h>

#include "search/search.h"
#include "support/testing.h"

static int64_t values[1000];
static kpick_parameter parameters[KPICK_MAX_PARAMETERS];

static grid cube(size_t rank, size_t side, bool (*allows)(const int64_t *point, void *user))
{
    for (int64_t i = 0; i < 1000; i++)
        values[i] = i + 1;
    for (size_t i = 0; i < rank; i++)
        parameters[i] = (kpick_parameter){"p", values, side};
    return (grid){parameters, rank, allows, NULL};
}

static double bowl(const int64_t *point, grid space)
{
    double cost = 1;
    for (size_t i = 0; i < space.rank; i++) {
        size_t best = space.parameters->count * (i % 3 + 2) / 5;
        cost *= 1 + fabs(log((double)point[i] / (double)best));
    }
    return cost;
}

static double best_of(grid space, uint64_t seed, int points)
{
    search *hunt = search_create(space, seed);
    double best = HUGE_VAL;
    int64_t point[KPICK_MAX_PARAMETERS];
    for (int i = 0; i < points; i++) {
        assert_true(search_next(hunt, point) && search_is_new(hunt, point));
        assert_true(search_add(hunt, point, bowl(point, space)));
        best = fmin(best, bowl(point, space));
    }
    search_destroy(hunt);
    return best;
}

TEST(it_comes_near_the_best_of_a_billion_points_in_a_hundred)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        assert_true(best_of(cube(3, 1000, NULL), seed, 100) < 1.03);
        assert_true(best_of(cube(9, 10, NULL), seed, 100) < 1.2);
    }
}

TEST(a_seed_decides_the_points)
{
    grid space = cube(6, 30, NULL);
    assert_true(best_of(space, 5, 25) == best_of(space, 5, 25));
    assert_true(best_of(space, 5, 25) != best_of(space, 6, 25));
}

static bool is_odd(const int64_t *point, void *user)
{
    (void)user;
    return (point[0] + point[1] + point[2]) % 2;
}

TEST(it_gives_each_allowed_point_once_and_then_no_more)
{
    grid space = cube(3, 9, is_odd);
    search *hunt = search_create(space, 1);
    int64_t point[3];
    bool seen[10][10][10] = {0};
    int count = 0;
    for (; search_next(hunt, point); count++) {
        assert_true(is_odd(point, NULL) && !seen[point[0]][point[1]][point[2]]);
        seen[point[0]][point[1]][point[2]] = true;
        assert_true(search_add(hunt, point, count % 7 ? bowl(point, space) : 0));
    }
    assert_int_equal(count, 365);
    search_destroy(hunt);
}

static bool is_rare(const int64_t *point, void *user)
{
    (void)user;
    return point[0] % 64 == 0 && point[1] % 64 == 0 && point[2] % 16 == 0;
}

TEST(it_finds_its_way_where_one_point_in_70000_is_allowed)
{
    assert_true(best_of(cube(3, 1000, is_rare), 1, 100) < 1.25);
}

TEST(failures_teach_it_what_to_avoid)
{
    grid space = cube(4, 12, NULL);
    int failures = 0;
    for (uint64_t seed = 0; seed < 4; seed++) {
        search *hunt = search_create(space, seed);
        int64_t point[4];
        for (int i = 0; i < 60 && search_next(hunt, point); i++) {
            bool fails = point[0] * point[1] > 30;
            failures += fails;
            assert_true(search_add(hunt, point, fails ? 0 : bowl(point, space)));
        }
        search_destroy(hunt);
    }
    /* At random it would be half. */
    assert_in_range(failures, 4, 4 * 60 / 4);
}

TEST(it_tells_which_parameters_mattered)
{
    search *hunt = search_create(cube(3, 10, NULL), 1);
    int64_t point[3];
    double shares[3];
    search_weigh(hunt, shares);
    assert_true(shares[0] == 0 && shares[1] == 0 && shares[2] == 0);
    for (int i = 0; i < 50 && search_next(hunt, point); i++)
        assert_true(search_add(hunt, point, (double)(10 + point[0] + 3 * point[2])));
    search_weigh(hunt, shares);
    assert_true(shares[2] > 2 * shares[0] && shares[0] > 5 * shares[1]);
    assert_true(fabs(shares[0] + shares[1] + shares[2] - 1) < 1e-9);
    search_destroy(hunt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_comes_near_the_best_of_a_billion_points_in_a_hundred),
        cmocka_unit_test(a_seed_decides_the_points),
        cmocka_unit_test(it_gives_each_allowed_point_once_and_then_no_more),
        cmocka_unit_test(it_finds_its_way_where_one_point_in_70000_is_allowed),
        cmocka_unit_test(failures_teach_it_what_to_avoid),
        cmocka_unit_test(it_tells_which_parameters_mattered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
