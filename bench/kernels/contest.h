/* A bundled op beside its reference, compiled for this very CPU. Both are called through a plan. */
#ifndef KPICK_BENCH_KERNELS_CONTEST_H
#define KPICK_BENCH_KERNELS_CONTEST_H

#include "common/bundled.h"
#include "support/rounds.h"

typedef struct {
    kpick_op *ours, *native;
} op_pair;

/* The context owns both. */
op_pair op_pair_create(kpick_context *context,
                       kpick_status (*create)(kpick_context *context, kpick_op **out),
                       const bundled_impl *native_reference);

typedef struct {
    kpick_plan *plan;
    void *args;
} planned_call;

/* Tunes the op on args, and fills in *call, which must outlive the contender. */
contender tuned_contender(kpick_op *op, const int64_t *shape, void *args, planned_call *call);

#endif
