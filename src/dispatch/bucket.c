#include "dispatch/bucket.h"

#include <stdlib.h>

#include "support/random.h"
#include "support/sized.h"

struct bucket_rule {
    kpick_buckets desc;
    int64_t steps[KPICK_MAX_RANK];
};

kpick_status kpick_op_set_buckets(kpick_op *op, const kpick_buckets *buckets)
{
    if (!op || !buckets)
        return error_null(__func__, op ? "buckets" : "op");
    kpick_buckets whole;
    kpick_status status = SIZED_READ(kpick_buckets, buckets, user, &whole);
    if (status == KPICK_OK)
        status = op_check_unused(op, "its buckets");
    if (status != KPICK_OK)
        return status;
    if (op->is_collective)
        return op_refuse_collective(op, "buckets");
    if (op->rank == 0 || !whole.steps == !whole.bucket_of)
        return error_set(KPICK_ERROR_INVALID,
                         "buckets for \"%s\" need a rank over 0, and either steps or bucket_of",
                         op->name);
    for (size_t i = 0; whole.steps && i < op->rank; i++)
        if (whole.steps[i] < KPICK_BUCKET_POWER_OF_TWO)
            return error_set(KPICK_ERROR_INVALID, "bucket step %zu of \"%s\" is negative", i,
                             op->name);

    if (!op->buckets)
        op->buckets = calloc(1, sizeof *op->buckets);
    if (!op->buckets)
        return error_no_memory("setting buckets");
    *op->buckets = (struct bucket_rule){.desc = whole};
    if (whole.steps)
        memcpy(op->buckets->steps, whole.steps, op->rank * sizeof *whole.steps);
    return KPICK_OK;
}

/* What is not positive stays exact, and what would overflow shares the last bucket. */
static int64_t round_up(int64_t value, int64_t step)
{
    if (value <= 1 && (value <= 0 || step <= 1))
        return value;
    if (step == KPICK_BUCKET_POWER_OF_TWO)
        return value > INT64_C(1) << 62 ? INT64_MAX
                                        : INT64_C(1) << (64 - __builtin_clzll((uint64_t)value - 1));
    if (step > 1 && value % step && __builtin_add_overflow(value - value % step, step, &value))
        return INT64_MAX;
    return value;
}

void bucket_round(const kpick_op *op, const int64_t *shape, int64_t *rounded)
{
    const struct bucket_rule *rule = op->buckets;
    for (size_t i = 0; i < op->rank; i++)
        rounded[i] = rule ? round_up(shape[i], rule->steps[i]) : shape[i];
    if (rule && rule->desc.bucket_of)
        rule->desc.bucket_of(shape, rounded, rule->desc.user);
}

double bucket_scale(const kpick_op *op, const int64_t *rounded, const int64_t *shape)
{
    /* A larger step says that the size does not matter. The scale must leave a time possible. */
    const int64_t largest_step = 65536;
    const double most = 1e6;
    double scale = 1;
    for (size_t i = 0; op->buckets && i < op->rank; i++)
        if (op->buckets->steps[i] && op->buckets->steps[i] <= largest_step && shape[i] > 0)
            scale *= (double)rounded[i] / (double)shape[i];
    return scale < most ? scale : most;
}

enum { PASSES = 1 << 16 };

static uint64_t pass_for(const candidate *who, const int64_t *shape)
{
    uint64_t digest = who->impl->index;
    for (size_t i = 0; i < who->record->op->rank; i++)
        digest = random_next(&digest) + (uint64_t)shape[i];
    return random_next(&digest) | UINT64_C(1) << 63;
}

bool candidate_is_vouched(const candidate *who, const int64_t *shape)
{
    const kpick_op *op = who->record->op;
    if (!op->check || who->impl == op->check->reference || who->impl == op->forced ||
        impl_or_space(who->impl) == op->forced)
        return true;
    if (who->is_unchecked || !op->buckets)
        return !who->is_unchecked;
    uint64_t pass = pass_for(who, shape);
    const _Atomic uint64_t *passes = op->check->passes;
    return passes && passes[pass % PASSES] == pass;
}

void candidate_vouch(const candidate *who, const int64_t *shape)
{
    const kpick_op *op = who->record->op;
    if (op->buckets && !op->check->passes)
        op->check->passes = calloc(PASSES, sizeof(uint64_t));
    if (op->check->passes)
        op->check->passes[pass_for(who, shape) % PASSES] = pass_for(who, shape);
}
