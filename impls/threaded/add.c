#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attention/attention.h"
#include "common/scratch.h"
#include "linear/linear.h"
#include "sgemm/sgemm.h"
#include "threaded/team.h"
#include "threaded/threaded.h"

#define THREADED_VERSION "1"

typedef struct {
    const char *name;
    size_t rank;
    const bundled_impl *const *impls; /* the reference first */
    int (*run)(void *args, const kpick_launch *launch);
} threaded_op;

static const threaded_op threaded_ops[] = {
    {"sgemm", 3, sgemm_impls, sgemm_threaded_run},
    {"sgemm_nt", 3, sgemm_nt_impls, sgemm_nt_threaded_run},
    {"linear", LINEAR_RANK, linear_impls, linear_threaded_run},
    {"attention", ATTENTION_RANK, attention_impls, attention_threaded_run},
};

/* An application's own op may have the same name, but hardly the same impls too. */
static bool is_bundled(const kpick_op *op, const threaded_op *known)
{
    if (kpick_op_device(op) || kpick_op_rank(op) != known->rank ||
        strcmp(kpick_op_name(op), known->name) != 0)
        return false;
    size_t index = 0;
    for (const bundled_impl *const *impl = known->impls; *impl; impl++) {
        if (!cpu_runs((*impl)->isa))
            continue;
        const char *name = kpick_op_impl_name(op, index++);
        if (!name || strcmp(name, (*impl)->name) != 0)
            return false;
    }
    return true;
}

static void destroy(void *user)
{
    scratch_pool_destroy(((threaded_impl *)user)->single_user);
    free(user);
}

static kpick_status add_one(kpick_op *op, const threaded_op *known, const bundled_impl *single,
                            size_t threads)
{
    threaded_impl *impl = malloc(sizeof *impl);
    if (!impl)
        return kpick_set_error(KPICK_ERROR_NO_MEMORY, "out of memory for a threaded impl");
    *impl = (threaded_impl){
        .single = single,
        .reference = known->impls[0],
        .single_user = single->scratch_bytes ? scratch_pool_create(single->scratch_bytes) : NULL,
        .threads = threads,
    };
    char name[KPICK_MAX_NAME], version[KPICK_MAX_NAME];
    snprintf(name, sizeof name, "%s_%zu_threads", single->name, threads);
    snprintf(version, sizeof version, "%s." THREADED_VERSION, single->version);
    kpick_impl_desc desc = {
        .struct_size = sizeof desc,
        .name = name,
        .version = version,
        .run = known->run,
        .user = impl,
        .destroy = destroy,
    };
    kpick_status status = kpick_op_add(op, &desc);
    if (status != KPICK_OK)
        destroy(impl);
    return status;
}

static kpick_status add_all(kpick_op *op, const threaded_op *known, size_t threads)
{
    cpu_isa widest = ISA_BASELINE;
    for (const bundled_impl *const *impl = known->impls; *impl; impl++)
        if (cpu_runs((*impl)->isa))
            widest = (*impl)->isa;
    kpick_status status = KPICK_OK;
    for (const bundled_impl *const *impl = known->impls; *impl && status == KPICK_OK; impl++)
        if ((*impl)->isa == widest)
            status = add_one(op, known, *impl, threads);
    return status;
}

kpick_status kpick_ops_add_threaded(kpick_op *op, uint32_t threads)
{
    if (!op)
        return kpick_set_error(KPICK_ERROR_INVALID, "kpick_ops_add_threaded: op is NULL");
    const threaded_op *known = NULL;
    for (size_t i = 0; i < sizeof threaded_ops / sizeof *threaded_ops; i++)
        if (is_bundled(op, &threaded_ops[i]))
            known = &threaded_ops[i];
    if (!known)
        return kpick_set_error(KPICK_ERROR_INVALID, "only the bundled sgemm, sgemm_nt, linear and "
                                                    "attention, on the CPU, have threaded impls");
    if (threads > KPICK_OPS_MAX_THREADS)
        return kpick_set_error(KPICK_ERROR_LIMIT, "threads is over KPICK_OPS_MAX_THREADS, 256");
    size_t count;
    kpick_status status = team_prepare(&count);
    if (threads || count > KPICK_OPS_MAX_THREADS)
        count = threads ? threads : KPICK_OPS_MAX_THREADS;
    return status == KPICK_OK && count > 1 ? add_all(op, known, count) : status;
}
