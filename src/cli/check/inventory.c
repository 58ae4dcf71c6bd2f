#include "cli/check/inventory.h"

#include <errno.h>
#include <string.h>

#include "cli/base/isolated.h"
#include "cli/base/output.h"
#include "cli/check/build.h"
#include "cli/check/suites.h"
#include "cli/check_log/estimate.h"
#include "cli/check_log/summary.h"
#include "evidence/decision_json.h"
#include "support/error.h"

typedef struct {
    const check_request *request;
    const char *device;
    FILE *file; /* takes {arch, device, build, cases, strays} */
    bool wants_build;
    exit_status status;
    worker_state state;
    char why_absent[256];
} listing_job;

static json_t *case_record(const kpick_case *listed, const char *arch, uint32_t threaded)
{
    json_t *record = json_pack("{ss si ss ss so sI sI}", "record", "case", "case", 0, "arch", arch,
                               "op", kpick_op_name(listed->op), "shape",
                               shape_json(listed->shape, kpick_op_rank(listed->op)), "flops",
                               (json_int_t)bounded_amount(listed->flops), "bytes",
                               (json_int_t)bounded_amount(listed->bytes));
    /* So that shards which checked different impls differ in their inventories. */
    if (!threaded || json_object_set_new(record, "threaded", json_integer(threaded)) == 0)
        return record;
    json_decref(record);
    return NULL;
}

/* What the devices offer. */
typedef struct {
    json_t *cases;
    json_t *strays; /* of the ops that a plugin left on the CPU when it was given a GPU */
    json_t *devices, *build;
} offer;

static kpick_status list_in_child(void *data)
{
    listing_job *job = data;
    suite_pair suites = {0};
    isolated_step("listing the cases of %s", job->device);
    json_t *build = json_object();
    exit_status opened = job->wants_build && build_describe(job->request->plugin, build) != KPICK_OK
                             ? EXIT_USAGE
                             : suites_open(job->request, job->device, &job->state, &suites);
    if (opened != EXIT_HOLDS) {
        job->status = opened;
        snprintf(job->why_absent, sizeof job->why_absent, "%s", kpick_last_error());
        return KPICK_ERROR_INVALID;
    }
    const kpick_device_info *device = kpick_device_describe(suites.tested.device);
    const char *arch = kpick_arch_name(device->arch);
    if (suites.lacks_openmp)
        complain("no threaded impl is checked: this kpick was built without OpenMP");
    json_t *cases = json_array(), *strays = json_array();
    const kpick_case *each;
    for (size_t i = 0; (each = kpick_suite_case_at(suites.tested.offered, i)); i++)
        if (device->arch == KPICK_ARCH_CPU || kpick_op_device(each->op) == suites.tested.device)
            json_list_add(&cases, case_record(each, arch, suites.threaded));
        else
            json_list_add(&strays, case_record(each, "cpu", 0));
    json_t *listing =
        json_pack("{ss so so so so}", "arch", arch, "device", json_from_text(device->name), "build",
                  build, "cases", cases, "strays", strays);
    return write_json(job->file, listing) && fflush(job->file) == 0
               ? KPICK_OK
               : error_set(KPICK_ERROR_LIMIT, "%s", strerror(errno));
}

static exit_status list_device(const check_request *request, const char *device, const offer *all)
{
    inbox sent = {0};
    kpick_status status = inbox_open(&sent);
    listing_job job = {request, device, sent.sender, .status = EXIT_FAILED,
                       .wants_build = json_object_size(all->build) == 0};
    status = status ? status
                    : run_isolated_into(list_in_child, &job, sizeof job, START_TIMEOUT_NS, &sent);
    if (status == KPICK_OK) {
        json_t *listing = json_loads(sent.text, 0, NULL);
        if (json_array_extend(all->cases, json_object_get(listing, "cases")) == 0 &&
            json_array_extend(all->strays, json_object_get(listing, "strays")) == 0 &&
            json_object_update(all->build, json_object_get(listing, "build")) == 0 &&
            json_object_set(all->devices, text_in(listing, "arch"),
                            json_object_get(listing, "device")) == 0)
            job.status = EXIT_HOLDS;
        else
            error_record("out of memory while listing the cases");
        json_decref(listing);
    } else if (job.status == EXIT_ABSENT) {
        error_record("%s", job.why_absent);
    }
    inbox_close(&sent);
    return job.status;
}

static exit_status list_present(const check_request *request, const offer *all)
{
    if (request->arch)
        return list_device(request, request->arch, all);
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP; arch++) {
        exit_status status = list_device(request, kpick_arch_name(arch), all);
        if (status == EXIT_ABSENT)
            complain("%s is not checked: %s", kpick_arch_name(arch), kpick_last_error());
        else if (status != EXIT_HOLDS)
            return status;
    }
    return json_object_size(all->devices) > 0 ? EXIT_HOLDS : EXIT_ABSENT;
}

/* The GPU's run relies on them, so each is checked on the CPU, unless it is listed there already.
 */
static kpick_status adopt_strays(const offer *all)
{
    if (json_array_size(all->strays) == 0)
        return KPICK_OK;
    json_t *listed = json_object();
    int failed = 0;
    for (size_t i = 0; i < json_array_size(all->cases); i++) {
        const json_t *each = json_array_get(all->cases, i);
        if (arch_named(text_in(each, "arch")) == KPICK_ARCH_CPU)
            failed |= json_object_set_new(listed, case_name(each).text, json_true());
    }
    for (size_t i = 0; i < json_array_size(all->strays); i++) {
        json_t *each = json_array_get(all->strays, i);
        if (!json_object_get(listed, case_name(each).text))
            failed |= json_object_set_new(listed, case_name(each).text, json_true()) ||
                      json_object_set_new(each, "left_on_cpu", json_true()) ||
                      json_array_append(all->cases, each);
    }
    json_decref(listed);
    return failed ? error_no_memory("listing the cases") : KPICK_OK;
}

static bool is_among(const json_t *list, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), value))
            return true;
    return false;
}

static kpick_status check_op_names(const json_t *asked, const json_t *offered)
{
    json_t *known = json_array();
    word_list choices = {0};
    for (size_t i = 0; i < json_array_size(offered); i++) {
        json_t *op = json_object_get(json_array_get(offered, i), "op");
        if (!is_among(known, op) && json_array_append(known, op) == 0)
            word_list_add(&choices, json_string_value(op));
    }
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < json_array_size(asked) && status == KPICK_OK; i++)
        if (!is_among(known, json_array_get(asked, i)))
            status = error_set(KPICK_ERROR_INVALID, "--op \"%.200s\" has no cases; choose from %s",
                               json_string_value(json_array_get(asked, i)), choices.text);
    json_decref(known);
    return status;
}

static bool agree_on(const json_t *one, const json_t *other, const char *field)
{
    return json_equal(json_object_get(one, field), json_object_get(other, field));
}

/* One that matches nothing is a mistake or is stale, unless its arch is not checked here. */
static kpick_status exclude(const json_t *exclusion, const json_t *offered, const json_t *devices)
{
    bool is_used = !json_object_get(devices, text_in(exclusion, "arch"));
    for (size_t i = 0; i < json_array_size(offered); i++) {
        json_t *each = json_array_get(offered, i);
        if (!agree_on(exclusion, each, "arch") || !agree_on(exclusion, each, "op") ||
            (json_object_get(exclusion, "shape") && !agree_on(exclusion, each, "shape")))
            continue;
        is_used = true;
        if (json_object_set(each, "excluded", json_object_get(exclusion, "reason")) != 0)
            return error_no_memory("excluding cases");
    }
    return is_used ? KPICK_OK
                   : error_set(KPICK_ERROR_INVALID, "--exclude %s:%.200s matches no case",
                               text_in(exclusion, "arch"), text_in(exclusion, "op"));
}

static kpick_status choose(const check_request *request, const json_t *offered,
                           const json_t *devices, json_t *cases)
{
    kpick_status status = check_op_names(request->ops, offered);
    for (size_t i = 0; i < json_array_size(request->exclusions) && status == KPICK_OK; i++)
        status = exclude(json_array_get(request->exclusions, i), offered, devices);
    for (size_t i = 0; i < json_array_size(offered) && status == KPICK_OK; i++) {
        json_t *each = json_array_get(offered, i);
        if (json_array_size(request->ops) && !is_among(request->ops, json_object_get(each, "op")))
            continue;
        json_integer_set(json_object_get(each, "case"), (json_int_t)json_array_size(cases));
        if (json_array_size(cases) == LOG_MAX_CASES)
            status = error_set(KPICK_ERROR_LIMIT, "there are over %d cases", LOG_MAX_CASES);
        else if (json_array_append(cases, each) != 0)
            status = error_no_memory("listing the cases");
    }
    return status;
}

exit_status inventory_take(const check_request *request, check_log *log)
{
    offer all = {json_array(), json_array(), log->devices, log->build};
    exit_status status = list_present(request, &all);
    if (status == EXIT_HOLDS && adopt_strays(&all) != KPICK_OK)
        status = EXIT_FAILED;
    if (status == EXIT_HOLDS && choose(request, all.cases, all.devices, log->cases) != KPICK_OK)
        status = EXIT_USAGE;
    json_decref(all.strays);
    json_decref(all.cases);
    return status;
}
