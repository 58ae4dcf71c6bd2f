#include "evidence/shares.h"

#include "support/json.h"

bool shares_add(json_t *times, const char *op, double calls, double estimate_ns)
{
    const double most_ns = 1e300; /* keeps a sum finite, however many calls a case claims */
    double time_ns = json_number_value(json_object_get(times, op)) + calls * estimate_ns;
    return time_ns <= 0 ||
           json_object_set_new(times, op, json_real(time_ns < most_ns ? time_ns : most_ns)) == 0;
}

static size_t place_for(const json_t *list, double time_ns)
{
    size_t at = json_array_size(list);
    while (at > 0 &&
           json_number_value(json_object_get(json_array_get(list, at - 1), "time_ns")) < time_ns)
        at--;
    return at;
}

json_t *shares_json(json_t *times)
{
    const char *op;
    json_t *time, *list = json_array();
    double total_ns = 0;
    json_object_foreach(times, op, time)
    {
        total_ns += json_number_value(time);
    }
    json_object_foreach(times, op, time)
    {
        double time_ns = json_number_value(time), share = time_ns / total_ns;
        json_t *entry = json_pack("{ss sf sf sf so}", "op", op, "time_ns", time_ns, "share", share,
                                  "gain_if_twice_as_fast", 1 / (1 - share / 2), "gain_limit",
                                  share < 1 ? exact_json(1 / (1 - share)) : json_null());
        if (json_array_insert_new(list, place_for(list, time_ns), entry) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}
