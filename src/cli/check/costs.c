#include "cli/check/check.h"

#define TIME_KEY(listed) TEXT("%.10s %s", text_in(listed, "arch"), case_name(listed).text)

/* Keeps each case's least time: the least disturbed, and the same in any order of logs. */
static void read_times(const char *path, json_t *times)
{
    claim_input("--costs", path);
    log_reader log = log_open(path, NULL);
    while (log_next_result(&log)) {
        const char *key = TIME_KEY(log.listed);
        int64_t time_ns = integer_in(log.result, "elapsed_ns"), known_ns = integer_in(times, key);
        if (time_ns > 0 && (known_ns == 0 || time_ns < known_ns))
            json_object_set_new_nocheck(times, key, json_integer(time_ns));
    }
    log_close(&log);
}

/* A case that was not measured keeps its estimate, scaled to agree with those that were. */
static void split(const json_t *cases, const json_t *times, uint32_t shards)
{
    double *costs = allocate(json_array_size(cases), sizeof *costs);
    uint32_t *owners = allocate(json_array_size(cases), sizeof *owners);
    int64_t measured_ns = 0, estimated_ns = 0;
    FOR_ITEMS (each, cases) {
        int64_t time_ns = integer_in(times, TIME_KEY(each));
        costs[each_at] = (double)time_ns;
        measured_ns += time_ns;
        estimated_ns += time_ns ? estimate_check_ns(each) : 0;
    }
    double scale = estimated_ns ? (double)measured_ns / (double)estimated_ns : 1;
    FOR_ITEMS (each, cases)
        if (text_in(each, "excluded") || costs[each_at] == 0)
            costs[each_at] = text_in(each, "excluded")
                                 ? 0
                                 : (double)bounded_amount(scale * (double)estimate_check_ns(each));
    must(kpick_assign_shards(costs, json_array_size(cases), shards, owners));
    FOR_ITEMS (each, cases)
        json_object_update_new(each, json_pack("{sI si}", "cost_ns", (json_int_t)costs[each_at],
                                               "owner", (int)owners[each_at]));
    free(owners);
    free(costs);
}

/* Each arch is split on its own, so that its shards do not depend on which others are present. */
void costs_assign_owners(const check_run *run)
{
    json_t *times = json_object();
    FOR_ITEMS (path, run->request.cost_logs)
        read_times(json_string_value(path), times);
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP; arch++) {
        json_t *own = json_array();
        FOR_ITEMS (each, run->cases)
            if (same(text_in(each, "arch"), kpick_arch_name(arch)))
                json_array_append(own, each);
        split(own, times, (uint32_t)run->request.shards);
        json_decref(own);
    }
    json_decref(times);
}
