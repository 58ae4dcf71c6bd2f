#include "cli/tune/tune.h"

static const double NEAR_TIE = 1.03;

static int64_t integer_at(const json_t *entry, const char *field, size_t axis)
{
    return json_integer_value(json_array_get(json_object_get(entry, field), axis));
}

static size_t rank_of(const json_t *entry)
{
    return json_array_size(json_object_get(entry, "up_to"));
}

/* The nearest case, of those decided unless `any`, that differs on that axis alone, upwards (1) or
 * downwards (-1). */
static json_t *neighbour(json_t *cases, const json_t *of, size_t axis, int way, bool any)
{
    json_t *nearest = NULL;
    FOR_VALUES (each, cases) {
        bool is_beside = rank_of(each) && (any || text_in(each, "winner")) &&
                         !strcmp(text_in(each, "op"), text_in(of, "op"));
        for (size_t i = 0; is_beside && i < rank_of(of); i++)
            is_beside = i == axis || integer_at(each, "shape", i) == integer_at(of, "shape", i);
        int64_t place = way * integer_at(each, "shape", axis);
        if (is_beside && place > way * integer_at(of, "shape", axis) &&
            (!nearest || place < way * integer_at(nearest, "shape", axis)))
            nearest = each;
    }
    return nearest;
}

/* Whether the case would be served clearly worse by that impl than by its winner. */
static bool loses_at(const json_t *entry, const char *impl)
{
    const json_t *costs = json_object_get(entry, "costs_ns");
    const char *winner = text_in(entry, "winner");
    return strcmp(impl, winner) != 0 &&
           (number_in(costs, impl) == 0 ||
            number_in(costs, impl) > NEAR_TIE * number_in(costs, winner));
}

/* A sharp crossover is narrowed to one step, and a gentle one to a tenth. A wide gap may hide a
 * third impl. */
static bool is_worth_splitting(const json_t *low, const json_t *high, double ratio, double widest)
{
    if (!text_in(low, "winner") || !text_in(high, "winner"))
        return ratio > widest;
    int losses = loses_at(low, text_in(high, "winner")) + loses_at(high, text_in(low, "winner"));
    return losses == 2 || ratio > (losses ? 1.1 : widest);
}

static void split(json_t *cases, json_t *low, size_t axis, json_t *added)
{
    const json_t *high = neighbour(cases, low, axis, 1, true);
    int64_t shape[KPICK_MAX_RANK], to = integer_at(high, "shape", axis);
    size_t rank = shape_in(low, "shape", shape), lines = 0;
    if (!high || to - shape[axis] < 2 || shape[axis] >= integer_at(low, "up_to", axis))
        return;
    for (size_t i = 0; i < rank; i++)
        lines += neighbour(cases, low, i, 1, true) || neighbour(cases, low, i, -1, true);
    double from = fmax((double)shape[axis], 1);
    if (!is_worth_splitting(low, high, (double)to / from, lines > 1 ? 16 : 4))
        return;
    int64_t middle = llround(sqrt(from) * sqrt((double)to));
    shape[axis] = middle <= shape[axis] ? shape[axis] + 1 : middle < to ? middle : to - 1;
    case_key key = case_key_for(text_in(low, "op"), shape, rank);
    json_t *entry =
        json_object_get(cases, key.text) ? NULL : entry_create(text_in(low, "op"), shape, rank, 0);
    json_object_set(entry, "up_to", json_object_get(low, "up_to"));
    json_object_set(entry, "range_calls", json_object_get(low, "range_calls"));
    json_object_set_new(added, key.text, entry);
}

json_t *ranges_next_cases(json_t *cases)
{
    json_t *added = json_object();
    size_t count = 0;
    FOR_VALUES (each, cases)
        count += rank_of(each) > 0;
    FOR_VALUES (each, cases)
        for (size_t axis = 0; axis < rank_of(each); axis++)
            if (count + json_object_size(added) < MAX_RANGE_CASES)
                split(cases, each, axis, added);
    return added;
}

json_t *ranges_cheapest_open(json_t *cases)
{
    json_t *cheapest = NULL;
    double least = HUGE_VAL;
    FOR_VALUES (each, cases) {
        double size = 0;
        for (size_t i = 0; i < rank_of(each); i++)
            size += log1p(fabs((double)integer_at(each, "shape", i)));
        if (rank_of(each) && size < least && !text_in(each, "winner") &&
            !text_in(each, "failure")) {
            cheapest = each;
            least = size;
        }
    }
    return cheapest;
}

static int compare_cases(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    int order = strcmp(text_in(first, "op"), text_in(second, "op"));
    for (size_t i = rank_of(first); i-- > 0 && !order;)
        order = (integer_at(first, "shape", i) > integer_at(second, "shape", i)) -
                (integer_at(first, "shape", i) < integer_at(second, "shape", i));
    return order;
}

/* An impl keeps its stretch through near ties. */
static void walk(json_t *cases, json_t *last_won, size_t axis, json_t *found)
{
    for (json_t *each = last_won; (each = neighbour(cases, each, axis, 1, false));) {
        const char *leader = text_in(last_won, "winner"), *winner = text_in(each, "winner");
        bool has_lost = loses_at(each, leader);
        if (has_lost)
            json_array_append_new(
                found, json_pack("{s:s, s:O, s:O, s:s, s:s}", "op", text_in(each, "op"), "below",
                                 json_object_get(last_won, "shape"), "above",
                                 json_object_get(each, "shape"), "from", leader, "to", winner));
        last_won = has_lost || !strcmp(leader, winner) ? each : last_won;
    }
}

void ranges_spread_calls(json_t *cases)
{
    FOR_VALUES (each, cases) {
        double probes = 0;
        if (!rank_of(each))
            continue;
        FOR_VALUES (other, cases)
            probes += same(text_in(other, "op"), text_in(each, "op")) &&
                      json_equal(json_object_get(other, "up_to"), json_object_get(each, "up_to"));
        json_object_set_new(
            each, "calls",
            json_real(number_in(each, "calls") + number_in(each, "range_calls") / probes));
        json_object_del(each, "range_calls");
    }
}

json_t *ranges_conclude(json_t *cases)
{
    json_t *found = json_array(), **ranged = allocate(json_object_size(cases), sizeof *ranged);
    size_t count = 0;
    FOR_VALUES (each, cases)
        if (rank_of(each))
            ranged[count++] = each;
    qsort(ranged, count, sizeof *ranged, compare_cases);
    for (size_t i = 0; i < count; i++) {
        case_key own = case_name(ranged[i]);
        for (size_t axis = 0; axis < rank_of(ranged[i]) && text_in(ranged[i], "winner"); axis++)
            if (!neighbour(cases, ranged[i], axis, -1, false))
                walk(cases, ranged[i], axis, found);
        json_incref(ranged[i]);
        json_object_del(cases, own.text);
        json_object_set_new(cases, own.text, ranged[i]);
    }
    free(ranged);
    return found;
}
