/* Setting an op's policy. */
#include "dispatch/plan.h"
#include "support/sized.h"

/* Needs the lock. Fills in the default timeouts. */
static void store_policy(kpick_op *op, const kpick_policy *policy)
{
    enum { FIRST_RUN_FACTOR = 12 };
    if (!timing_is_same(timing_for(op, &op->policy, false), timing_for(op, policy, false))) {
        learner_reset(&op->model);
        op->lessons_stored = 0;
        op->model_stamp = 0;
    }
    op->policy = *policy;
    uint64_t *usual_ns = &op->policy.timeout_ns, *first_ns = &op->policy.first_run_timeout_ns;
    if (!*usual_ns)
        *usual_ns = DEVICE_DEFAULT_TIMEOUT_S * UINT64_C(1000000000);
    if (!*first_ns && __builtin_mul_overflow(*usual_ns, FIRST_RUN_FACTOR, first_ns))
        *first_ns = UINT64_MAX;
    op->longest_timeout_ns = *first_ns > *usual_ns ? *first_ns : *usual_ns;
}

static kpick_status check_policy(const kpick_policy *policy)
{
    if (policy->active_trials > KPICK_MAX_TRIALS || policy->warmup_trials > KPICK_MAX_TRIALS ||
        policy->rerace_warmup_trials > KPICK_MAX_TRIALS || policy->max_trials > KPICK_MAX_TRIALS)
        return error_set(KPICK_ERROR_LIMIT, "a count of trials is over the limit of %u",
                         KPICK_MAX_TRIALS);
    if (!policy->active_trials && (policy->warmup_trials || policy->rerace_warmup_trials))
        return error_set(KPICK_ERROR_INVALID,
                         "warmup counts are part of exact counts: set active_trials too");
    if (policy->active_trials && (policy->max_trials || policy->tune_budget_ns))
        return error_set(KPICK_ERROR_INVALID,
                         "exact counts (active_trials) leave no room for max_trials or "
                         "tune_budget_ns");
    if (policy->clock > KPICK_CLOCK_WALL)
        return error_set(KPICK_ERROR_INVALID, "clock %u is not a kpick_clock", policy->clock);
    if (policy->flags &
        ~(KPICK_POLICY_FLUSH_CACHES | KPICK_POLICY_MARK_TRIALS | KPICK_POLICY_ISOLATE))
        return error_set(KPICK_ERROR_INVALID, "the policy's flags 0x%x hold an unknown flag",
                         policy->flags);
    return KPICK_OK;
}

kpick_status kpick_op_get_policy(kpick_op *op, kpick_policy *out)
{
    if (!op || !out)
        return error_null(__func__, op ? "out" : "op");
    pthread_mutex_lock(op->lock);
    kpick_policy policy = op->policy;
    pthread_mutex_unlock(op->lock);
    return SIZED_WRITE(kpick_policy, out, warmup_trials, &policy);
}

kpick_status kpick_op_set_policy(kpick_op *op, const kpick_policy *policy)
{
    if (!op)
        return error_null(__func__, "op");
    kpick_policy whole;
    kpick_status status = SIZED_READ(kpick_policy, policy, warmup_trials, &whole);
    if (status == KPICK_OK)
        status = check_policy(&whole);
    if (status != KPICK_OK)
        return status;

    if (op->device && whole.flags & KPICK_POLICY_ISOLATE)
        return error_set(KPICK_ERROR_INVALID,
                         "a forked child cannot use a device, so \"%s\" cannot be isolated here; "
                         "`kpick tune` does it with fresh processes",
                         op->name);

    if (op->is_collective && !policy_suits_collective(&whole))
        return op_refuse_collective(op, "isolation, the watch or rerace_after_ns");

    bool timed = whole.rerace_after_ns && !op->context->frozen;
    uint64_t now_ns = timed ? host_clock_now(&op->context->clock) : 0;
    pthread_mutex_lock(op->lock);
    if (whole.watch_every && !op_countdowns(op, false, 0)) {
        pthread_mutex_unlock(op->lock);
        return error_no_memory("setting up the watch");
    }
    for (size_t i = 0; whole.watch_every && i < 2 * (size_t)WATCH_THREADS; i++)
        op->usage.watched[i / WATCH_THREADS][0].added -=
            __atomic_exchange_n(&op->watch_countdowns[i * WATCH_PERIODS], 0, __ATOMIC_RELAXED);
    store_policy(op, &whole);
    op->policy_serial++;
    op->policy_set_ns = now_ns;
    op->has_time_trigger = timed;
    plans_follow_change(op);
    return KPICK_OK;
}
