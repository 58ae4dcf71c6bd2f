/* Turning checking on for an op. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/op.h"
#include "support/random.h"
#include "support/sized.h"

/* A digest stands for the tolerances, since their digits would vary with the locale. */
static void update_cache_key(op_check *check)
{
    uint64_t digest = 0;
    for (size_t dtype = 0; dtype < VERIFY_DTYPES; dtype++) {
        for (size_t arch = 0; arch < VERIFY_ARCHS; arch++) {
            uint64_t words[3] = {dtype * VERIFY_ARCHS + arch};
            memcpy(&words[1], &check->rules.tolerances[dtype][arch], sizeof(tolerance));
            for (size_t i = 0; check->rules.is_set[dtype][arch] && i < 3; i++)
                digest = random_next(&(uint64_t){digest ^ words[i]});
        }
    }
    const char *name = check->reference->desc.name;
    if (check->rules.hooks.compare)
        snprintf(check->cache_key, sizeof check->cache_key, "%s, own comparison", name);
    else if (digest)
        snprintf(check->cache_key, sizeof check->cache_key, "%s, tolerances %016" PRIx64, name,
                 digest);
    else
        snprintf(check->cache_key, sizeof check->cache_key, "%s", name);
}

kpick_status kpick_op_set_check(kpick_op *op, const kpick_check *check)
{
    if (!op || !check)
        return error_null(__func__, op ? "check" : "op");
    kpick_check whole;
    kpick_status status = SIZED_READ(kpick_check, check, user, &whole);
    if (status == KPICK_OK)
        status = op_check_unused(op, "checking");
    if (status != KPICK_OK)
        return status;
    if (op->is_collective)
        return op_refuse_collective(op, "checking");
    if (!whole.reference || !whole.output)
        return error_null(__func__, whole.reference ? "output" : "reference");
    const impl *reference = op_impl_named(op, whole.reference);
    if (!reference || impl_or_space(reference)->space)
        return error_set(KPICK_ERROR_NOT_FOUND,
                         "the op \"%s\" has no impl \"%.300s\" to be its reference", op->name,
                         whole.reference);

    if (!op->check)
        op->check = calloc(1, sizeof *op->check);
    if (!op->check)
        return error_no_memory("turning checking on");
    whole.reference = reference->desc.name;
    op->check->rules.hooks = whole;
    op->check->reference = reference;
    update_cache_key(op->check);
    return KPICK_OK;
}

kpick_status kpick_op_set_tolerance(kpick_op *op, kpick_dtype dtype, kpick_arch arch,
                                    double absolute, double relative)
{
    if (!op)
        return error_null(__func__, "op");
    if (!op->check)
        return error_set(KPICK_ERROR_INVALID,
                         "the op \"%s\" needs kpick_op_set_check before tolerances", op->name);
    if ((unsigned)dtype >= VERIFY_DTYPES || (unsigned)arch >= VERIFY_ARCHS)
        return error_set(KPICK_ERROR_INVALID, "a tolerance needs a kpick_dtype and a kpick_arch");
    if (!(absolute >= 0 && relative >= 0 && isfinite(absolute + relative)))
        return error_set(KPICK_ERROR_INVALID, "a tolerance must be finite and not negative");
    kpick_status status = op_check_unused(op, "its tolerances");
    if (status != KPICK_OK)
        return status;
    op->check->rules.tolerances[dtype][arch] = (tolerance){absolute, relative};
    op->check->rules.is_set[dtype][arch] = true;
    update_cache_key(op->check);
    return KPICK_OK;
}
