#include "cli/check/costs.h"

#include <stdlib.h>
#include <string.h>

#include "cli/base/paths.h"
#include "cli/check_log/estimate.h"
#include "cli/check_log/reader.h"
#include "cli/check_log/summary.h"
#include "suite/shards.h"
#include "support/error.h"

typedef struct {
    char text[sizeof(case_key) + 16];
} time_key;

static time_key key_of(const json_t *listed)
{
    time_key key;
    snprintf(key.text, sizeof key.text, "%.10s %s", text_in(listed, "arch"),
             case_name(listed).text);
    return key;
}

/* Keeps each case's least time: the least disturbed, and the same in any order of logs. */
static kpick_status read_times(const char *path, json_t *times)
{
    kpick_status status = claim_input("--costs", path);
    if (status != KPICK_OK)
        return status;
    log_reader log;
    status = log_open(&log, path, NULL);
    while (status == KPICK_OK && log_next_result(&log)) {
        time_key key = key_of(log.listed);
        int64_t time_ns = integer_in(log.result, "elapsed_ns"),
                known_ns = integer_in(times, key.text);
        if (time_ns > 0 && (known_ns == 0 || time_ns < known_ns) &&
            json_object_set_new_nocheck(times, key.text, json_integer(time_ns)) != 0)
            status = error_no_memory("reading costs");
    }
    status = status ? status : log.status;
    log_close(&log);
    return status;
}

static int64_t estimate_of(const json_t *listed)
{
    return estimate_check_ns(text_in(listed, "op"), integer_in(listed, "flops"),
                             integer_in(listed, "bytes"));
}

/* A case that was not measured keeps its estimate, scaled to agree with those that were. */
static void find_costs(json_t *const *cases, size_t count, const json_t *times, double *costs)
{
    int64_t measured_ns = 0, estimated_ns = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t time_ns = integer_in(times, key_of(cases[i]).text);
        costs[i] = (double)time_ns;
        measured_ns += time_ns;
        estimated_ns += time_ns ? estimate_of(cases[i]) : 0;
    }
    double scale = estimated_ns ? (double)measured_ns / (double)estimated_ns : 1;
    for (size_t i = 0; i < count; i++) {
        if (text_in(cases[i], "excluded"))
            costs[i] = 0;
        else if (costs[i] == 0)
            costs[i] = (double)bounded_amount(scale * (double)estimate_of(cases[i]));
    }
}

static kpick_status split_arch(const char *arch, const json_t *inventory, const json_t *times,
                               uint32_t shards)
{
    size_t room = json_array_size(inventory) + 1, count = 0;
    json_t **cases = calloc(room, sizeof *cases);
    double *costs = calloc(room, sizeof *costs);
    uint32_t *owners = calloc(room, sizeof *owners);
    bool done = cases && costs && owners;
    for (size_t i = 0; done && i + 1 < room; i++)
        if (strcmp(text_in(json_array_get(inventory, i), "arch"), arch) == 0)
            cases[count++] = json_array_get(inventory, i);
    if (count > 0) {
        find_costs(cases, count, times, costs);
        done = shards_assign(costs, count, shards, owners);
    }
    for (size_t i = 0; done && i < count; i++)
        done = json_object_set_new(cases[i], "cost_ns", json_integer((json_int_t)costs[i])) == 0 &&
               json_object_set_new(cases[i], "owner", json_integer(owners[i])) == 0;
    free(owners);
    free(costs);
    free(cases);
    return done ? KPICK_OK : error_no_memory("splitting the cases");
}

kpick_status costs_assign_owners(const check_request *request, json_t *cases)
{
    json_t *times = json_object();
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < json_array_size(request->cost_logs) && status == KPICK_OK; i++)
        status = read_times(json_string_value(json_array_get(request->cost_logs, i)), times);
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP && status == KPICK_OK; arch++)
        status = split_arch(kpick_arch_name(arch), cases, times, request->shard.count);
    json_decref(times);
    return status;
}
