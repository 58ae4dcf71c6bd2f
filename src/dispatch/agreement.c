#include "dispatch/agreement.h"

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
    if (op->buckets || op->check || !op_policy_suits_collective(&op->policy))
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

kpick_status agree_whether_same(const kpick_op *op, uint64_t value, bool *same)
{
    uint64_t bounds[] = {value, ~value};
    kpick_status status = agree_on_greatest(op, bounds, 2);
    *same = bounds[0] == ~bounds[1];
    return status;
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

uint64_t agreed_name(const impl *which)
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
    return !who->failure_code || (who->why && strcmp(who->why, NOT_SHARED) == 0);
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

/* Needs the lock. Gives this rank's proposal for the default: a declared one outranks the rest. */
static uint64_t keep_shared(shape_record *record, const impl_set *shared)
{
    uint64_t proposal = 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (!impl_set_has(shared, each->impl)) {
            if (!each->failure_code)
                candidate_exclude(each, KPICK_STATE_FAILED, NOT_SHARED);
            continue;
        }
        if (each->failure_code) {
            candidate_readmit(each);
            record_forget(record);
        }
        uint64_t bid = agreed_name(each->impl) >> 1 |
                       (uint64_t)(each->impl == record->op->declared_default) << 63;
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

kpick_status agree_on_record(shape_record *record)
{
    kpick_op *op = record->op;
    impl_set shared = {0};
    kpick_status status = agree_on_settings(record);
    if (status == KPICK_OK)
        status = find_shared(record, &shared);
    if (status != KPICK_OK)
        return status;

    pthread_mutex_lock(op->lock);
    record_cancel_race(record);
    uint64_t proposal = keep_shared(record, &shared);
    const candidate *winner = record->measured.winner;
    uint64_t decision = winner ? mix(agreed_name(winner->impl), record->measured.verdict) : 0;
    pthread_mutex_unlock(op->lock);
    if (!proposal || (op->forced && !impl_set_has(&shared, op->forced)))
        return error_set(KPICK_ERROR_UNSUPPORTED, "%s %s: %s serve this shape on every rank",
                         RECORD_LABEL(record), proposal ? "the forced impl cannot" : "no impl can");

    uint64_t values[] = {proposal, decision, ~decision};
    status = agree_on_greatest(op, values, 3);
    if (status != KPICK_OK)
        return status;
    pthread_mutex_lock(op->lock);
    if (values[1] != ~values[2]) {
        record_forget(record);
        record->earlier_winner = NULL;
    }
    for (candidate *each = record->candidates; each; each = each->next)
        if (agreed_name(each->impl) >> 1 == values[0] << 1 >> 1)
            record->best_guess = each;
    record->is_agreed = true;
    record_publish(record);
    pthread_mutex_unlock(op->lock);
    return KPICK_OK;
}
