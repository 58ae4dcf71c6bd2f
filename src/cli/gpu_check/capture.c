/* Calls captured into a graph or a reused command buffer. saxpy of ones counts its own runs. */
#include <inttypes.h>

#include <kpick/ops.h>

#include "cli/base/isolated.h"
#include "cli/gpu_check/application.h"
#include "cli/gpu_check/checks.h"
#include "gpu/gpu.h"
#include "support/error.h"

enum { LENGTH = 1000, LIVE_CALLS = 3, CAPTURED_CALLS = 5, REPLAYS = 2 };
static const int64_t SHAPE[] = {LENGTH};

typedef struct {
    application app;
    kpick_op *op;
    gpu_buffer *x, *y;
    kpick_saxpy_args args;
} capture_check;

static kpick_status fill(gpu_buffer *buffer, float value)
{
    float values[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        values[i] = value;
    return gpu_buffer_write(buffer, values, sizeof values);
}

static kpick_status expect_runs(const capture_check *self, int runs)
{
    float counts[LENGTH];
    kpick_status status = gpu_buffer_read(self->y, counts, sizeof counts);
    for (size_t i = 0; status == KPICK_OK && i < LENGTH; i++)
        if (counts[i] != (float)runs)
            return error_set(KPICK_ERROR_IMPL_FAILED,
                             "saxpy should have run %d times, but y[%zu] counts %g", runs, i,
                             (double)counts[i]);
    return status;
}

static kpick_status count_trials(kpick_op *op, uint32_t *trials)
{
    kpick_decision *decision = NULL;
    kpick_status status = kpick_decision_get(op, SHAPE, &decision);
    *trials = 0;
    for (size_t i = 0; status == KPICK_OK && i < decision->impl_count; i++)
        *trials += kpick_decision_impl(decision, i)->trials;
    kpick_decision_destroy(decision);
    return status;
}

static kpick_status capture_calls(capture_check *self)
{
    const application_table *table = self->app.table;
    void *stream = NULL;
    kpick_status status = table->begin(self->app.state, true, &stream);
    for (int i = 0; status == KPICK_OK && i < CAPTURED_CALLS; i++) {
        status = kpick_call_on(self->op, SHAPE, &self->args, stream);
        if (table->barrier)
            table->barrier(self->app.state);
    }
    return status ? status : table->end(self->app.state);
}

/* The live calls leave trials outstanding, whose events must not be queried during the capture. */
static kpick_status capture_and_replay(capture_check *self, const char *subject, int live_calls,
                                       uint32_t most_trials, finding_list *findings)
{
    isolated_step("%s, calling live", subject);
    kpick_status status = fill(self->y, 0);
    for (int i = 0; status == KPICK_OK && i < live_calls; i++)
        status = kpick_call(self->op, SHAPE, &self->args);
    if (status != KPICK_OK)
        return status;

    isolated_step("%s, capturing", subject);
    status = capture_calls(self);
    status = status ? status : expect_runs(self, live_calls);
    for (int replay = 1; status == KPICK_OK && replay <= REPLAYS; replay++) {
        isolated_step("%s, replay %d", subject, replay);
        status = self->app.table->run(self->app.state);
        status = status ? status : expect_runs(self, live_calls + replay * CAPTURED_CALLS);
    }
    uint32_t trials = 0;
    status = status ? status : count_trials(self->op, &trials);
    if (status == KPICK_OK && trials > most_trials)
        finding_add(findings, RESULT_FAILED, subject, "%" PRIu32 " captured calls became trials",
                    trials - most_trials);
    else if (status == KPICK_OK)
        finding_add(findings, RESULT_PASSED, subject,
                    "%d calls captured with no trial, and right after each of %d replays",
                    CAPTURED_CALLS, REPLAYS);
    return status;
}

static kpick_status check_both_phases(capture_check *self, finding_list *findings)
{
    self->args = (kpick_saxpy_args){
        sizeof self->args, LENGTH, gpu_buffer_address(self->x), gpu_buffer_address(self->y), 1, 0};
    kpick_status status =
        capture_and_replay(self, "during a race", LIVE_CALLS, LIVE_CALLS, findings);
    if (status != KPICK_OK)
        return status;
    isolated_step("tuning after the capture");
    uint32_t trials = 0;
    status = kpick_tune(self->op, SHAPE, &self->args);
    status = status ? status : count_trials(self->op, &trials);
    return status ? status : capture_and_replay(self, "after a decision", 0, trials, findings);
}

kpick_status check_capture(kpick_device *device, kpick_context *context, finding_list *findings)
{
    capture_check self = {0};
    isolated_step("setting up saxpy");
    kpick_status status = application_open(&self.app, device);
    status = status ? status : kpick_saxpy_op_on(context, device, &self.op);
    status = status ? status : gpu_buffer_create(device, LENGTH * sizeof(float), &self.x);
    status = status ? status : gpu_buffer_create(device, LENGTH * sizeof(float), &self.y);
    status = status ? status : fill(self.x, 1);
    status = status ? status : check_both_phases(&self, findings);
    application_close(&self.app);
    gpu_buffer_free(self.x);
    gpu_buffer_free(self.y);
    return status;
}
