#include "dispatch/agreement.h"

#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/shape.h"
#include "support/random.h"
#include "support/sized.h"
#include "support/text.h"

static const char NOT_SHARED[] = "another rank cannot run it";

kpick_status kpick_op_set_collective(kpick_op *op, const kpick_agreement *agreement)
{
    if (!op || !agreement)
        return error_null(__func__, op ? "agreement" : "op");
    kpick_agreement whole;
    kpick_status status = SIZED_READ(kpick_agreement, agreement, destroy, &whole);
    if (status == KPICK_OK)
        status = op_check_unused(op, "its agreement");
    if (status != KPICK_OK)
        return status;
    if (!whole.agree || whole.ranks == 0)
        return error_set(KPICK_ERROR_INVALID, "an agreement needs `agree` and a count of ranks");
    if (op->is_collective)
        return error_set(KPICK_ERROR_DUPLICATE, "the op \"%s\" is already collective", op->name);
    if (op->buckets || op->check || !policy_suits_collective(&op->policy))
        return op_refuse_collective(op,
                                    "buckets, checking, isolation, the watch or rerace_after_ns");
    op->agreement = whole;
    op->is_collective = true;
    return KPICK_OK;
}

kpick_status agree_on_greatest(const kpick_op *op, uint64_t *values, size_t count)
{
    int code = op->agreement.agree(values, count, op->agreement.user);
    return code == 0 ? KPICK_OK
                     : error_set(KPICK_ERROR_DISAGREEMENT,
                                 "%s: the ranks' transport failed with code %d", op->name, code);
}

static uint64_t mix(uint64_t digest, uint64_t value)
{
    return random_next(&digest) + value;
}

static uint64_t mix_text(uint64_t digest, const char *text)
{
    for (; *text; text++)
        digest = mix(digest, (unsigned char)*text);
    return mix(digest, 0);
}

/* Impls go by name, since ranks may add them in any order. 0 for none, and never UINT64_MAX. */
static uint64_t agreed_name(const impl *which)
{
    return which ? (mix_text(0, which->desc.name) >> 1) + 1 : 0;
}

/* Needs the lock. */
static uint64_t digest_settings(const shape_record *record)
{
    const kpick_op *op = record->op;
    const kpick_policy *policy = &op->policy;
    const uint64_t settings[] = {
        op->context->frozen,    agreed_name(op->forced),      policy->active_trials,
        policy->warmup_trials,  policy->rerace_warmup_trials, policy->max_trials,
        policy->tune_budget_ns, policy->rerace_after_calls,
    };
    uint64_t digest = mix_text(0, op->name);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        digest = mix(digest, settings[i]);
    for (size_t i = 0; i < op->rank; i++)
        digest = mix(digest, (uint64_t)record->example[i]);
    return digest;
}

/* One that only another rank ruled out gets a new hearing. */
static bool is_offered(const candidate *who)
{
    return who->is_retired ? who->impl == who->record->op->forced
                           : !who->failure_code || (who->why && strcmp(who->why, NOT_SHARED) == 0);
}

/* The one with the lowest name from `least` up; NULL if there is none. */
static candidate *first_offered(const shape_record *record, uint64_t least)
{
    candidate *first = NULL;
    uint64_t first_name = UINT64_MAX;
    pthread_mutex_lock(record->op->lock);
    for (candidate *each = record->candidates; each; each = each->next) {
        uint64_t name = agreed_name(each->impl);
        if (name >= least && name < first_name && is_offered(each)) {
            first = each;
            first_name = name;
        }
    }
    pthread_mutex_unlock(record->op->lock);
    return first;
}

/* Ranks leapfrog through their sorted names: none below the greatest on offer can be shared. */
static kpick_status find_shared(const shape_record *record, impl_set *shared)
{
    for (uint64_t least = 1; least != UINT64_MAX;) {
        const candidate *own = first_offered(record, least);
        uint64_t name = own ? agreed_name(own->impl) : UINT64_MAX;
        uint64_t bounds[] = {name, ~name};
        kpick_status status = agree_on_greatest(record->op, bounds, 2);
        if (status != KPICK_OK)
            return status;
        bool all_have_it = own && bounds[0] == ~bounds[1];
        if (all_have_it)
            impl_set_add(shared, own->impl);
        least = bounds[0] + all_have_it;
    }
    return KPICK_OK;
}

/* Needs the lock. Gives this rank's proposal for the default: a predicted one outranks a declared
 * one, and that the rest. */
static uint64_t keep_shared(shape_record *record, const impl_set *shared)
{
    uint64_t proposal = 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (!impl_set_has(shared, each->impl)) {
            if (!each->failure_code)
                shape_apply(record, (shape_event){EVENT_FAILED, each, .why = NOT_SHARED});
            continue;
        }
        if (each->failure_code)
            shape_apply(record, (shape_event){EVENT_READMITTED, .who = each});
        uint64_t bid = agreed_name(each->impl) >> 2 |
                       (uint64_t)(record->prospects.is_predicted && each == record->best_guess)
                           << 63 |
                       (uint64_t)(each->impl == record->op->declared_default) << 62;
        proposal = bid > proposal ? bid : proposal;
    }
    return proposal;
}

static kpick_status agree_on_settings(shape_record *record)
{
    /* A rank that lacks memory must still tell the others. */
    bool is_locked = record_lock(record) == KPICK_OK;
    uint64_t digest = is_locked ? digest_settings(record) : 0;
    if (is_locked)
        pthread_mutex_unlock(record->op->lock);
    uint64_t values[] = {!is_locked, digest, ~digest, record->op->context->seed};
    kpick_status status = agree_on_greatest(record->op, values, 4);
    if (status != KPICK_OK)
        return status;
    if (values[0])
        return error_set(KPICK_ERROR_NO_MEMORY, "%s %s: a rank is out of memory",
                         RECORD_LABEL(record));
    if (values[1] != ~values[2])
        return error_set(KPICK_ERROR_DISAGREEMENT,
                         "%s %s: the ranks differ in the op's name, shape, policy or forced impl, "
                         "or in being frozen",
                         RECORD_LABEL(record));
    record->op->agreed_seed = values[3];
    return KPICK_OK;
}

static kpick_status agree_on_record(shape_record *record)
{
    kpick_op *op = record->op;
    impl_set shared = {0};
    kpick_status status = agree_on_settings(record);
    if (status == KPICK_OK)
        status = find_shared(record, &shared);
    if (status != KPICK_OK)
        return status;

    pthread_mutex_lock(op->lock);
    shape_apply(record, (shape_event){.kind = EVENT_UNAGREED});
    uint64_t proposal = keep_shared(record, &shared);
    const candidate *winner = record->measured.winner, *forced = shape_forced(record);
    uint64_t decision = winner ? mix(agreed_name(winner->impl), record->measured.verdict) : 0;
    uint64_t values[] = {proposal, decision, ~decision, record->stage != SHAPE_PREDICTED,
                         op->records.kept_count >= op_max_shapes(op)};
    pthread_mutex_unlock(op->lock);
    if (!proposal || (op->forced && !(forced && impl_set_has(&shared, forced->impl))))
        return error_set(KPICK_ERROR_UNSUPPORTED, "%s %s: %s serve this shape on every rank",
                         RECORD_LABEL(record), proposal ? "the forced impl cannot" : "no impl can");

    status = agree_on_greatest(op, values, 5);
    if (status != KPICK_OK)
        return status;
    pthread_mutex_lock(op->lock);
    if (values[1] != ~values[2])
        shape_apply(record, (shape_event){.kind = EVENT_FORGOTTEN});
    for (candidate *each = record->candidates; each; each = each->next)
        if (agreed_name(each->impl) >> 2 == values[0] << 2 >> 2)
            shape_apply(record, (shape_event){EVENT_AGREED, .who = each});
    if (values[3] && record->stage == SHAPE_PREDICTED)
        shape_apply(record, (shape_event){.kind = EVENT_MATTERS});
    /* Calls on a kept record need not talk, so it must be kept on every rank or on none. */
    if (values[3] || (record->state != SHAPE_PREDICTED && !values[4]))
        index_keep(record, SIZE_MAX);
    pthread_mutex_unlock(op->lock);
    return KPICK_OK;
}

/* A winner that no trial has run, such as a cached one, may fail to prepare on some rank. The ranks
 * then drop it, and must agree again. */
static kpick_status prepare_winner(call *work, shape_record *record)
{
    const kpick_op *op = work->op;
    pthread_mutex_lock(op->lock);
    candidate *winner = record->in_force.winner;
    pthread_mutex_unlock(op->lock);
    if (!winner)
        return KPICK_OK;
    uint64_t failed = serve_prepare(work, winner) != KPICK_OK;
    kpick_status status = agree_on_greatest(op, &failed, 1);
    if (status == KPICK_OK && !failed)
        return KPICK_OK;
    if (status == KPICK_OK && op->forced)
        status = error_set(KPICK_ERROR_IMPL_FAILED,
                           "%s %s: the forced impl \"%s\" failed to prepare on some rank",
                           RECORD_LABEL(record), winner->impl->desc.name);
    pthread_mutex_lock(op->lock);
    if (status == KPICK_OK)
        shape_apply(record, (shape_event){EVENT_FAILED, winner,
                                          .why = "it could not be prepared on some rank"});
    shape_apply(record, (shape_event){.kind = EVENT_UNAGREED});
    pthread_mutex_unlock(op->lock);
    return status;
}

/* One rank may have let go of a recent record that the others still have. */
kpick_status agree_on_standing(call *work, shape_record *record, bool *all_live)
{
    bool is_locked = record_lock(record) == KPICK_OK;
    uint64_t values[] = {!is_locked || !record->is_agreed, call_stream_kind(work) != STREAM_LIVE};
    bool is_known = !values[0] && record->is_kept && !work->op->device;
    if (is_locked)
        pthread_mutex_unlock(work->op->lock);
    kpick_status status = is_known ? KPICK_OK : agree_on_greatest(work->op, values, 2);
    *all_live = !values[1];
    for (bool again = values[0]; again && status == KPICK_OK; again = !record->is_agreed) {
        status = agree_on_record(record);
        if (status == KPICK_OK)
            status = prepare_winner(work, record);
    }
    return status;
}

kpick_status agree_on_advice(candidate **runner, advice *advised)
{
    const shape_record *record = (*runner)->record;
    uint64_t values[] = {advised->wants_race, advised->timing, agreed_name((*runner)->impl)};
    kpick_status status = agree_on_greatest(record->op, values, 3);
    advised->wants_race = values[0];
    advised->timing = values[1] == RUN_MEASURED ? RUN_MEASURED : RUN_GLANCED;
    for (candidate *each = record->candidates; each; each = each->next)
        if (agreed_name(each->impl) == values[2])
            *runner = each;
    return status;
}

kpick_status agree_to_run(shape_record *record, const assignment *task, bool *can_run)
{
    uint64_t name = task->runner ? agreed_name(task->runner->impl) : 0;
    uint64_t values[] = {!task->runner, !*can_run, name, ~name};
    kpick_status status = agree_on_greatest(record->op, values, 4);
    *can_run = !values[1];
    if (status != KPICK_OK)
        return status;
    if (values[0])
        return error_set(KPICK_ERROR_NO_MEMORY, "%s %s: a rank is out of memory",
                         RECORD_LABEL(record));
    if (values[2] != ~values[3])
        return error_set(KPICK_ERROR_DISAGREEMENT,
                         "%s %s: the ranks were about to run different impls",
                         RECORD_LABEL(record));
    return KPICK_OK;
}

/* Ranks wait for each other inside such an impl, so no stall can be taken off. */
kpick_status agree_on_outcome(const assignment *task, kpick_fault fault, trial_outcome *outcome,
                              kpick_status *own)
{
    enum { FINE, NOT_MEASURED, FAILED, AT_FAULT };
    const shape_record *record = task->runner->record;
    run_result result = outcome->result;
    result.taken.stalled_ns = 0;
    uint64_t worst = result.status != KPICK_OK ? (result.hung ? AT_FAULT : FAILED)
                     : result.code != 0        ? (fault == KPICK_FAULT_IMPL ? AT_FAULT : FAILED)
                     : result.measured && sample_is_possible(result.taken) ? FINE
                                                                           : NOT_MEASURED;
    uint64_t values[] = {worst, worst == FINE ? (uint64_t)result.taken.elapsed_ns : 0};
    kpick_status status = agree_on_greatest(record->op, values, 2);
    if (status == KPICK_OK && *own == KPICK_OK && values[0] >= FAILED)
        *own = error_set(KPICK_ERROR_IMPL_FAILED, "%s %s: impl \"%s\" failed on another rank",
                         RECORD_LABEL(record), task->runner->impl->desc.name);
    *outcome = (trial_outcome){.result = {.measured = values[0] == FINE,
                                          .code = values[0] > NOT_MEASURED,
                                          .taken = {(double)values[1], 0, 1, SAMPLE_UNCHECKED}},
                               .is_at_fault = values[0] == AT_FAULT};
    return status;
}

kpick_status agree_on_race(shape_record *record)
{
    pthread_mutex_lock(record->op->lock);
    const candidate *winner = record->measured.winner;
    uint64_t digest = mix(agreed_name(winner ? winner->impl : NULL), record->measured.verdict);
    digest = mix(digest, record->live ? race_leader(record->live->race) : RACE_NOBODY);
    pthread_mutex_unlock(record->op->lock);
    uint64_t bounds[] = {digest, ~digest};
    kpick_status status = agree_on_greatest(record->op, bounds, 2);
    if (status == KPICK_OK && bounds[0] != ~bounds[1])
        return error_set(KPICK_ERROR_DISAGREEMENT, "%s %s: the ranks' races have parted",
                         RECORD_LABEL(record));
    return status;
}
