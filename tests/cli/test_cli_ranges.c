/* Where the cases of a range go, on scripted costs. */
#include "cli/launch.h"
#include "cli/tune/tune.h"

typedef double cost_of(int impl, int64_t size);

static void decide(json_t *entry, cost_of *cost)
{
    static const char *const names[] = {"a", "b", "c"};
    int64_t shape[KPICK_MAX_RANK];
    shape_in(entry, "shape", shape);
    json_t *costs = json_object();
    int best = 0;
    for (int i = 0; i < 3; i++) {
        json_object_set_new(costs, names[i], json_real(cost(i, shape[0])));
        best = cost(i, shape[0]) < cost(best, shape[0]) ? i : best;
    }
    json_object_set_new(entry, "costs_ns", costs);
    json_object_set_new(entry, "winner", json_string(names[best]));
}

/* Tunes 1..512, and gives the crossovers as text. */
static const char *explore(cost_of *cost, size_t most_cases)
{
    json_t *cases = json_object(), *each;
    for (int64_t size = 1; size <= 512; size += 511) {
        each = entry_create("op", &size, 1, 1);
        json_object_set_new(each, "up_to", json_pack("[i]", 512));
        json_object_set_new(cases, case_key_for("op", &size, 1).text, each);
    }
    do {
        while ((each = ranges_cheapest_open(cases)))
            decide(each, cost);
        json_object_update_new(cases, ranges_next_cases(cases));
    } while (ranges_cheapest_open(cases));
    assert_in_range(json_object_size(cases), 5, most_cases);

    static char text[256];
    json_t *found = ranges_conclude(cases);
    text[0] = '\0';
    for (size_t i = 0; (each = json_array_get(found, i)); i++) {
        int below, above;
        assert_unpacks(each, "{s:[i], s:[i]}", "below", &below, "above", &above);
        snprintf(text + strlen(text), 40, "%s%d %s%d,", text_of(each, "from"), below,
                 text_of(each, "to"), above);
    }
    json_decref(found);
    json_decref(cases);
    return text;
}

static double steps(int impl, int64_t size)
{
    return impl == (size > 6) + (size > 137) ? 1 : 2;
}

static double noisy_tie(int impl, int64_t size)
{
    return 100 + (double)((impl + size) % 3);
}

TEST(crossovers_are_found_exactly_in_few_cases)
{
    assert_string_equal(explore(steps, 20), "a6 b7,b137 c138,");
}

TEST(ties_are_no_crossovers)
{
    assert_string_equal(explore(noisy_tie, 9), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crossovers_are_found_exactly_in_few_cases),
        cmocka_unit_test(ties_are_no_crossovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
