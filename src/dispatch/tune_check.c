/* Before a race: each impl must match the reference. */
#include "dispatch/failure.h"
#include "dispatch/guide.h"
#include "dispatch/live_check.h"
#include "dispatch/shape.h"
#include "dispatch/tuning.h"
#include "support/text.h"

typedef struct {
    candidate *reference;
    bool has_expected; /* in the process that runs the trials */
    sample reference_run;
    candidate *fastest; /* of those that passed */
    double fastest_ns;
    impl_set passed;
    bool others_have_run; /* on these arguments, since the reference */
} checking;

static kpick_status run_reference(tuning *job, checking *state)
{
    bench_reply reply;
    kpick_status status = KPICK_OK;
    if (!tuning_run_alone(job, BENCH_RUN_REFERENCE, state->reference, &reply, &status) ||
        status != KPICK_OK)
        return status;
    if (reply.outcome.result.code == KPICK_DECLINE)
        return error_set(KPICK_ERROR_DECLINED,
                         "%s %s: the reference declined, so nothing can be checked",
                         RECORD_LABEL(job->record));
    state->has_expected = true;
    state->others_have_run = false;
    state->reference_run = reply.outcome.result.measured ? reply.outcome.result.taken : (sample){0};
    return KPICK_OK;
}

/* Any of them may be the one that changed the arguments. */
static void revoke_passes(tuning *job, checking *state)
{
    shape_record *record = job->record;
    pthread_mutex_lock(record->op->lock);
    for (candidate *each = record->candidates; each; each = each->next)
        if (impl_set_has(&state->passed, each->impl) && !each->failure_code)
            shape_apply(record, (shape_event){EVENT_UNCHECKED, .who = each});
    pthread_mutex_unlock(record->op->lock);
    state->fastest = NULL;
}

/* An earlier impl that wrote to an input would make a sound one look wrong. So before a rejection,
 * one that is known to be sound must still match. */
static kpick_status confirm_arguments(tuning *job, checking *state)
{
    candidate *witness = state->fastest ? state->fastest : state->reference;
    bench_reply reply;
    kpick_status status = KPICK_OK;
    if (!tuning_run_alone(job, BENCH_CHECK, witness, &reply, &status) || status != KPICK_OK ||
        !*reply.mismatch)
        return status;
    revoke_passes(job, state);
    return error_set(
        KPICK_ERROR_INVALID,
        "%s %s: \"%s\" no longer gives the same output, so an impl changes the inputs: "
        "mark them is_input, or give the op a reset hook",
        RECORD_LABEL(job->record), witness->impl->desc.name);
}

static kpick_status check_one(tuning *job, checking *state, candidate *who)
{
    bench_reply reply;
    kpick_status status = KPICK_OK;
    if (!tuning_run_alone(job, BENCH_CHECK, who, &reply, &status))
        return KPICK_OK;
    bool is_first = !state->others_have_run;
    state->others_have_run = true;
    state->has_expected = !job->isolates || job->apart.pid;
    if (status != KPICK_OK || reply.outcome.result.code != 0)
        return status == KPICK_ERROR_IMPL_FAILED ? KPICK_OK : status;

    if (*reply.mismatch && !is_first)
        status = confirm_arguments(job, state);
    if (status != KPICK_OK || job->control->stopped)
        return status;
    check_conclude(who, job->work.shape, reply.mismatch);
    if (!*reply.mismatch)
        impl_set_add(&state->passed, who->impl);
    sample taken = reply.outcome.result.taken;
    if (!*reply.mismatch && reply.outcome.result.measured && sample_is_possible(taken) &&
        (!state->fastest || sample_cost(taken) < state->fastest_ns)) {
        state->fastest = who;
        state->fastest_ns = sample_cost(taken);
    }
    return KPICK_OK;
}

/* One run decides only where a stall cannot explain it, and more runs would be dear. Both runs were
 * cold, so neither is charged more for that. */
static bool is_outpaced(const checking *state)
{
    sample taken = state->reference_run;
    double long_ns = taken.quality == SAMPLE_UNCHECKED ? 100e6 : 2e6;
    double lead = sample_cost(taken) > 10 * long_ns ? 2 : 4;
    return sample_is_possible(taken) && sample_cost(taken) > lead * state->fastest_ns &&
           sample_cost(taken) > long_ns;
}

/* A first run may compile, so another impl's counts only where the model says the same. Needs the
 * lock. */
static bool is_slow_as_predicted(const checking *state, const candidate *who)
{
    const outlook *shape = &who->record->prospects;
    double long_ns = state->reference_run.quality == SAMPLE_UNCHECKED ? 100e6 : 2e6;
    return shape->is_predicted && who->position < shape->count &&
           state->fastest->position < shape->count &&
           candidate_first_call_ns(who) > fmax(long_ns, 1.5 * state->fastest_ns) &&
           outlook_cost_ns(shape, who->position) >
               1.5 * outlook_cost_ns(shape, state->fastest->position);
}

static void set_slow_aside(tuning *job, const checking *state)
{
    shape_record *record = job->record;
    pthread_mutex_lock(record->op->lock);
    bool is_open = !record->measured.winner && !state->fastest->failure_code;
    if (is_open && !record->op->policy.active_trials)
        guide_predict(record);
    for (candidate *each = record->candidates; is_open && each; each = each->next) {
        bool is_outrun = each == state->reference && is_outpaced(state);
        if (each->state != KPICK_STATE_UNTRIED || !(is_outrun || is_slow_as_predicted(state, each)))
            continue;
        entrant_report report = {.estimate_ns = is_outrun ? sample_cost(state->reference_run)
                                                          : candidate_first_call_ns(each),
                                 .trials = 1,
                                 .samples = 1};
        shape_apply(record, (shape_event){EVENT_SET_ASIDE, each, .report = report});
        shape_apply(record, (shape_event){EVENT_GUESSED, .who = state->fastest});
    }
    pthread_mutex_unlock(record->op->lock);
}

kpick_status tuning_check(tuning *job)
{
    shape_record *record = job->record;
    checking state = {.reference = record_candidate_for(record, record->op->check->reference)};
    if (!state.reference)
        return refuse_shape(record, job->work.shape);

    if (state.reference->failure_code)
        return error_set(KPICK_ERROR_IMPL_FAILED,
                         "%s %s: the reference has failed, so no more impls can be checked",
                         RECORD_LABEL(record));

    kpick_status status = KPICK_OK;
    for (candidate *each = record->candidates; each && status == KPICK_OK; each = each->next) {
        if (!each->is_unchecked || each->failure_code)
            continue;
        if (!state.has_expected)
            status = run_reference(job, &state);
        if (status == KPICK_OK && !job->control->stopped)
            status = check_one(job, &state, each);
        if (job->control->stopped)
            break;
    }
    if (state.fastest)
        set_slow_aside(job, &state);
    return status;
}
