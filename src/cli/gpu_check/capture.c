/* Calls captured into a graph or a reused command buffer. saxpy of ones counts its own runs. */
#include "cli/gpu_check/checks.h"

enum { LENGTH = 1000, LIVE_CALLS = 3, CAPTURED_CALLS = 5, REPLAYS = 2 };
static const int64_t SHAPE[] = {LENGTH};

static const application *app;
static kpick_op *op;
static gpu_buffer *y;
static kpick_saxpy_args args;

static void fill(gpu_buffer *buffer, float value)
{
    float values[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        values[i] = value;
    must(gpu_buffer_write(buffer, values, sizeof values));
}

static void expect_runs(int runs)
{
    float counts[LENGTH];
    must(gpu_buffer_read(y, counts, sizeof counts));
    for (size_t i = 0; i < LENGTH; i++)
        if (counts[i] != (float)runs)
            give_up_with(KPICK_ERROR_IMPL_FAILED,
                         "saxpy should have run %d times, but y[%zu] counts %g", runs, i,
                         (double)counts[i]);
}

static uint32_t count_trials(void)
{
    kpick_decision *decision = NULL;
    must(kpick_decision_get(op, SHAPE, &decision));
    uint32_t trials = 0;
    for (size_t i = 0; i < decision->impl_count; i++)
        trials += kpick_decision_impl(decision, i)->trials;
    kpick_decision_destroy(decision);
    return trials;
}

/* The live calls leave trials outstanding, whose events must not be queried during the capture. */
static void capture_and_replay(const char *subject, int live_calls, uint32_t most_trials)
{
    worker_step("%s, calling live", subject);
    fill(y, 0);
    for (int i = 0; i < live_calls; i++)
        must(kpick_call(op, SHAPE, &args));
    worker_step("%s, capturing", subject);
    void *stream = app->begin(true);
    for (int i = 0; i < CAPTURED_CALLS; i++) {
        must(kpick_call_on(op, SHAPE, &args, stream));
        app->barrier();
    }
    app->end();
    expect_runs(live_calls);
    for (int replay = 1; replay <= REPLAYS; replay++) {
        worker_step("%s, replay %d", subject, replay);
        app->run();
        expect_runs(live_calls + replay * CAPTURED_CALLS);
    }
    if (count_trials() > most_trials)
        add_finding(RESULT_FAILED, subject, NULL, "%u captured calls became trials",
                    count_trials() - most_trials);
    else
        add_finding(RESULT_PASSED, subject, NULL,
                    "%d calls captured with no trial, and right after each of %d replays",
                    CAPTURED_CALLS, REPLAYS);
}

void check_capture(void)
{
    worker_step("setting up saxpy");
    app = bench_application();
    must(kpick_saxpy_op_on(bench.context, bench.device, &op));
    gpu_buffer *x = bench_buffer(LENGTH * sizeof(float));
    y = bench_buffer(LENGTH * sizeof(float));
    fill(x, 1);
    args =
        (kpick_saxpy_args){sizeof args, LENGTH, gpu_buffer_address(x), gpu_buffer_address(y), 1, 0};
    capture_and_replay("during a race", LIVE_CALLS, LIVE_CALLS);
    worker_step("tuning after the capture");
    must(kpick_tune(op, SHAPE, &args));
    capture_and_replay("after a decision", 0, count_trials());
}
