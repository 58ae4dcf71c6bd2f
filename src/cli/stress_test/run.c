#include "cli/stress_test/run.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "cli/base/context.h"
#include "simulate/peers.h"
#include "support/error.h"
#include "support/random.h"

static const char FAST[] = "fast", SLOW[] = "slow";

stress_draw draw_run(const stress_settings *settings, uint64_t number)
{
    uint64_t seed = settings->seed, random = random_next(&seed) + number;
    double least = (double)settings->work.least, most = (double)settings->work.most;
    stress_draw draw = {.number = number, .slow = number % 2};
    draw.work = round(least * pow(most / least, random_unit(&random)));
    draw.start = random_unit(&random);
    draw.seed = random_next(&random);
    return draw;
}

static void beat(const open_rig *opened)
{
    atomic_fetch_add_explicit(opened->heartbeat, 1, memory_order_relaxed);
}

static float ratio_of(double slow_ns, double fast_ns)
{
    return fast_ns > 0 ? (float)(slow_ns / fast_ns) : 0;
}

static kpick_status call_until_decided(const open_rig *opened, kpick_op *op, uint16_t *calls)
{
    *calls = 0;
    for (bool decided = false; !decided; ++*calls) {
        if (*calls == UINT16_MAX)
            return error_set(KPICK_ERROR_LIMIT, "no verdict after %d calls", UINT16_MAX);
        kpick_status status = kpick_call(op, NULL, opened->state);
        decided = kpick_verdict_of(op, NULL) != KPICK_UNDECIDED;
        if (status == KPICK_OK && opened->rig->after_call)
            status = opened->rig->after_call(opened->state, decided);
        if (status != KPICK_OK)
            return status;
        beat(opened);
    }
    return KPICK_OK;
}

static kpick_status read_decision(const kpick_decision *decision, stress_result *result)
{
    double slow_ns = 0, fast_ns = 0;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *impl = kpick_decision_impl(decision, i);
        /* An only candidate is no pick. */
        if (impl->state == KPICK_STATE_FAILED)
            return error_set(KPICK_ERROR_IMPL_FAILED, "the %s impl left its race: %s", impl->name,
                             impl->reason);
        *(strcmp(impl->name, SLOW) == 0 ? &slow_ns : &fast_ns) = impl->estimate_ns;
    }
    for (size_t i = 0; i < decision->sample_count; i++) {
        kpick_sample_quality quality = kpick_decision_sample(decision, i)->quality;
        if (quality == KPICK_SAMPLE_CLEAN || quality == KPICK_SAMPLE_STALLED)
            result->checked_trials++;
        if (quality == KPICK_SAMPLE_STALLED)
            result->stalled_trials++;
    }
    result->verdict = decision->verdict;
    result->policies[POLICY_KPICK].wrong = strcmp(decision->winner, FAST) != 0;
    result->policies[POLICY_KPICK].ratio = ratio_of(slow_ns, fast_ns);
    return KPICK_OK;
}

static kpick_status ask_kpick(const open_rig *opened, const stress_draw *draw,
                              stress_result *result, kpick_decision **decision)
{
    const char *const names[] = {draw->slow == 0 ? SLOW : FAST, draw->slow == 0 ? FAST : SLOW};
    kpick_context_options options = sealed_context_options();
    options.seed = draw->seed;
    opened->rig->prepare(opened->state, draw);
    opened->rig->set_clocks(opened->state, &options);

    kpick_context *context = NULL;
    kpick_op *op = NULL;
    uint16_t *trials = &result->policies[POLICY_KPICK].trials;
    kpick_status status = kpick_context_create(&options, &context);
    status = status ? status : opened->rig->make_op(opened->state, context, names, &op);
    status = status ? status : call_until_decided(opened, op, trials);
    status = status ? status : kpick_decision_get(op, NULL, decision);
    kpick_context_destroy(context);
    return status ? status : read_decision(*decision, result);
}

/* The model gives only its pick, so its calls and timings are noted as they pass. */
typedef struct {
    const open_rig *opened;
    kpick_status status; /* the first failure */
    uint16_t calls;
    size_t last_impl;
    bool timing;
    uint64_t start_ns;
    double timed_ns[2];
} model_observer;

static void run_for_model(size_t impl, void *user)
{
    model_observer *observer = user;
    if (observer->status == KPICK_OK)
        observer->status = observer->opened->rig->run_and_wait(observer->opened->state, impl);
    observer->last_impl = impl;
    observer->calls++;
    if (!observer->timing)
        beat(observer->opened);
}

static uint64_t now_for_model(void *user)
{
    model_observer *observer = user;
    uint64_t now_ns = observer->opened->rig->now_ns(observer->opened->state);
    if (observer->timing) {
        observer->timed_ns[observer->last_impl] = (double)(now_ns - observer->start_ns);
        beat(observer->opened);
    }
    observer->start_ns = now_ns;
    observer->timing = !observer->timing;
    return now_ns;
}

static kpick_status ask_model(const open_rig *opened, const stress_draw *draw,
                              policy_result *result)
{
    model_observer observer = {.opened = opened};
    opened->rig->prepare(opened->state, draw);
    size_t pick = peer_one_timed_call(&(peer_subject){2, run_for_model, now_for_model, &observer});
    *result = (policy_result){
        .ratio = ratio_of(observer.timed_ns[draw->slow], observer.timed_ns[1 - draw->slow]),
        .trials = observer.calls,
        .wrong = pick == draw->slow,
    };
    return observer.status;
}

kpick_status do_run(const open_rig *opened, const stress_draw *draw, stress_result *result,
                    kpick_decision **decision)
{
    *result = (stress_result){0};
    kpick_status status = ask_kpick(opened, draw, result, decision);
    return status ? status : ask_model(opened, draw, &result->policies[POLICY_MODEL]);
}
