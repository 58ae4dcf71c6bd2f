/* The host's time for a locked-in launch, against the same launch without kpick. */
#include <math.h>
#include <string.h>

#include "cli/base/isolated.h"
#include "cli/gpu/spinner.h"
#include "cli/gpu_check/application.h"
#include "cli/gpu_check/checks.h"
#include "support/error.h"
#include "support/monotonic.h"
#include "support/text.h"

/* A batch is short enough that no driver's queue fills and makes a launch wait. */
enum { BATCH = 50, ROUNDS = 40, MOST_RACES = 10, SLOW_ITERATIONS = 20000 };

/* Room for making the device current, but not for a wait. */
static const double MOST_RATIO = 1.25, ALLOWANCE_NS = 500;

static kpick_status lock_in(kpick_op *op, spin_work works[2])
{
    static const char *const names[] = {"fast", "slow"};
    kpick_status status = KPICK_OK;
    for (size_t i = 0; status == KPICK_OK && i < 2; i++) {
        const kpick_impl_desc impl = {
            .struct_size = sizeof impl, .name = names[i], .run = spin_impl_run, .user = &works[i]};
        status = kpick_op_add(op, &impl);
    }
    /* A provisional verdict would go on racing. */
    for (int races = 0; status == KPICK_OK && races < MOST_RACES; races++) {
        status = kpick_tune(op, NULL, NULL);
        if (kpick_verdict_of(op, NULL) == KPICK_CLEAR &&
            strcmp(kpick_winner(op, NULL), names[0]) == 0)
            return status;
    }
    return status ? status
                  : error_set(KPICK_ERROR_LIMIT, "1 iteration against %d ended with \"%s\", %s",
                              SLOW_ITERATIONS, kpick_winner(op, NULL),
                              kpick_verdict_name(kpick_verdict_of(op, NULL)));
}

/* Through the plan, or bare if that is NULL. Keeps the least time of a launch. */
static kpick_status time_batch(const application *app, kpick_plan *plan, const spin_work *work,
                               double *least_ns)
{
    void *stream = NULL;
    kpick_status status = app->table->begin(app->state, false, &stream);
    uint64_t start_ns = monotonic_ns();
    for (int i = 0; status == KPICK_OK && i < BATCH; i++)
        status = plan ? kpick_plan_call_on(plan, NULL, stream)
                      : driver_status("a bare launch", spin_launch(work, stream));
    *least_ns = fmin(*least_ns, (double)(monotonic_ns() - start_ns) / BATCH);
    status = status ? status : app->table->end(app->state);
    return status ? status : app->table->run(app->state);
}

static kpick_status compare(const application *app, kpick_plan *plan, const spin_work *work,
                            finding_list *findings)
{
    double bare_ns = HUGE_VAL, locked_ns = HUGE_VAL;
    kpick_status status = KPICK_OK;
    isolated_step("timing launches");
    for (int round = 0; status == KPICK_OK && round < ROUNDS; round++) {
        status = time_batch(app, NULL, work, &bare_ns);
        status = status ? status : time_batch(app, plan, work, &locked_ns);
    }
    if (status != KPICK_OK)
        return status;
    double limit_ns = MOST_RATIO * bare_ns + ALLOWANCE_NS;
    finding *item =
        finding_add(findings, locked_ns <= limit_ns ? RESULT_PASSED : RESULT_FAILED, "one launch",
                    "locked in %s, bare %s, limit %s", duration_text(locked_ns).text,
                    duration_text(bare_ns).text, duration_text(limit_ns).text);
    finding_add_figure(item, "locked_in_ns", locked_ns);
    finding_add_figure(item, "bare_ns", bare_ns);
    finding_add_figure(item, "limit_ns", limit_ns);
    return KPICK_OK;
}

kpick_status check_overhead(kpick_device *device, kpick_context *context, finding_list *findings)
{
    spinner spin;
    application app = {0};
    kpick_op *op = NULL;
    kpick_plan *plan = NULL;
    isolated_step("locking in the spin kernel");
    kpick_status status = spinner_open(&spin, device, 0);
    spin_work works[] = {spin_in_launches(&spin, 1), spin_in_launches(&spin, SLOW_ITERATIONS)};
    status = status ? status : application_open(&app, device);
    status = status ? status : spinner_make_op(&spin, context, "overhead", NULL, &op);
    status = status ? status : lock_in(op, works);
    status = status ? status : kpick_plan_get(op, NULL, &plan);
    status = status ? status : compare(&app, plan, &works[0], findings);
    application_close(&app);
    kpick_op_destroy(op);
    spinner_close(&spin);
    return status;
}
