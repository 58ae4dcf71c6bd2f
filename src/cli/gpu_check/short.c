/* Races of kernels that take microseconds, on a stream that is left to run dry. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "cli/base/isolated.h"
#include "cli/gpu_check/checks.h"
#include "cli/gpu_check/micro.h"
#include "support/monotonic.h"
#include "support/text.h"

enum { RACES = 20, RACES_IN_SOFTWARE = 1, MOST_CALLS = 2000 };

typedef struct {
    const char *subject;
    bool is_live;
    double better_units, host_units, worse_units; /* only the better works on the host */
} contest;

static const contest contests[] = {
    {"1 us apart, tuned", false, 1, 0, 2}, {"host work, tuned", false, 58, 16, 68},
    {"host work, live", true, 58, 16, 68}, {"10x, host work, live", true, 1, 40, 30},
    {"equal, tuned", false, 3, 0, 3},      {"equal, live", true, 3, 0, 3},
};

typedef struct {
    spin_work work;
    double host_ns;
} entrant;

static int run_entrant(void *args, const kpick_launch *launch)
{
    (void)args;
    const entrant *self = launch->user;
    for (uint64_t start_ns = monotonic_ns(); (double)(monotonic_ns() - start_ns) < self->host_ns;)
        continue;
    return spin_launch(&self->work, launch->stream);
}

typedef struct {
    bool is_right, is_final;
    double estimates_ns[2];
} ending;

static kpick_status decide(kpick_op *op, kpick_device *device, bool is_live)
{
    kpick_status status = is_live ? KPICK_OK : kpick_tune(op, NULL, NULL);
    for (int calls = 0; is_live && status == KPICK_OK && calls < MOST_CALLS &&
                        kpick_verdict_of(op, NULL) == KPICK_UNDECIDED;
         calls++) {
        status = kpick_call(op, NULL, NULL);
        status = status ? status : kpick_device_wait(device, NULL, 0);
    }
    return status;
}

static kpick_status race_once(const micro_kernels *kernels, kpick_context *context,
                              const contest *which, size_t first, ending *out)
{
    static const char *const names[] = {"better", "worse"};
    entrant entrants[] = {
        {micro_work(kernels, which->better_units), which->host_units * kernels->unit_ns},
        {micro_work(kernels, which->worse_units), 0}};
    kpick_op *op = NULL;
    kpick_status status = spinner_make_op(&kernels->spin, context, "short", NULL, &op);
    for (size_t i = 0; status == KPICK_OK && i < 2; i++)
        status =
            kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), names[i ^ first],
                                                .run = run_entrant, .user = &entrants[i ^ first]});
    kpick_decision *decision = NULL;
    status = status ? status : decide(op, kernels->spin.device, which->is_live);
    status = status ? status : kpick_decision_get(op, NULL, &decision);
    if (status == KPICK_OK) {
        out->is_final = decision->verdict == KPICK_CLEAR || decision->verdict == KPICK_TIE;
        out->is_right = which->better_units == which->worse_units ||
                        (decision->winner && strcmp(decision->winner, names[0]) == 0);
        for (size_t i = 0; i < 2; i++) {
            const kpick_impl_evidence *each = kpick_decision_impl(decision, i);
            out->estimates_ns[strcmp(each->name, names[0]) != 0] = each->estimate_ns;
        }
    }
    kpick_decision_destroy(decision);
    kpick_op_destroy(op);
    return status;
}

static kpick_status check_contest(const micro_kernels *kernels, kpick_context *context,
                                  const contest *which, finding_list *findings)
{
    /* Its threads share the host's cores, so a software device has no steady time to tie on. */
    bool is_software = kpick_device_describe(kernels->spin.device)->is_software;
    if (is_software && (which->host_units > 0 || which->better_units == which->worse_units)) {
        finding_add(findings, RESULT_SKIPPED, which->subject, "this device is software");
        return KPICK_OK;
    }
    int races = is_software ? RACES_IN_SOFTWARE : RACES, wrong = 0, unfinished = 0;
    ending last = {0};
    isolated_step("racing: %s", which->subject);
    for (int i = 0; i < races; i++) {
        kpick_status status = race_once(kernels, context, which, (size_t)i % 2, &last);
        if (status != KPICK_OK)
            return status;
        wrong += !last.is_right;
        unfinished += !last.is_final;
    }
    finding *item = finding_add(
        findings, wrong + unfinished ? RESULT_FAILED : RESULT_PASSED, which->subject,
        "%d wrong and %d not final in %d races, of %s against %s", wrong, unfinished, races,
        duration_text(last.estimates_ns[0]).text, duration_text(last.estimates_ns[1]).text);
    finding_add_figure(item, "wrong", wrong);
    finding_add_figure(item, "not_final", unfinished);
    finding_add_figure(item, "better_ns", last.estimates_ns[0]);
    finding_add_figure(item, "worse_ns", last.estimates_ns[1]);
    return KPICK_OK;
}

/* A tune that finds the device idle must measure what one does after a long load. */
static kpick_status check_warm_up(const micro_kernels *kernels, kpick_context *context,
                                  finding_list *findings)
{
    const contest pair = {"after a rest", false, 50, 0, 100};
    const uint64_t load_ns = 500000000;
    ending rested = {0}, loaded = {0};
    isolated_step("tuning after a rest");
    nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    kpick_status status = race_once(kernels, context, &pair, 0, &rested);
    for (uint64_t start_ns = monotonic_ns();
         status == KPICK_OK && monotonic_ns() - start_ns < load_ns;)
        status = race_once(kernels, context, &pair, 0, &loaded);
    if (status != KPICK_OK)
        return status;
    double rested_ns = rested.estimates_ns[0], loaded_ns = loaded.estimates_ns[0];
    finding *item =
        finding_add(findings, rested_ns < 1.1 * loaded_ns ? RESULT_PASSED : RESULT_FAILED,
                    pair.subject, "tuned at %s after a second idle, and at %s under load",
                    duration_text(rested_ns).text, duration_text(loaded_ns).text);
    finding_add_figure(item, "rested_ns", rested_ns);
    finding_add_figure(item, "loaded_ns", loaded_ns);
    return KPICK_OK;
}

kpick_status check_short(kpick_device *device, kpick_context *context, finding_list *findings)
{
    const kpick_device_info *info = kpick_device_describe(device);
    if (info->event_resolution_ns <= 0) {
        finding_add(findings, RESULT_SKIPPED, "events", "this device has none");
        return KPICK_OK;
    }
    micro_kernels kernels;
    kpick_status status = micro_open(&kernels, device);
    for (size_t i = 0; status == KPICK_OK && i < sizeof contests / sizeof *contests; i++)
        status = check_contest(&kernels, context, &contests[i], findings);
    if (status == KPICK_OK && !info->is_software)
        status = check_warm_up(&kernels, context, findings);
    spinner_close(&kernels.spin);
    return status;
}
