/* A threaded impl cuts a call into parts, and gives each to a single-threaded impl. */
#ifndef KPICK_IMPLS_THREADED_H
#define KPICK_IMPLS_THREADED_H

#include "common/bundled.h"

/* A threaded impl's user. */
typedef struct {
    const bundled_impl *single, *reference;
    void *single_user;
    size_t threads;
} threaded_impl;

int sgemm_threaded_run(void *args, const kpick_launch *launch);
int sgemm_nt_threaded_run(void *args, const kpick_launch *launch);
int linear_threaded_run(void *args, const kpick_launch *launch);
int attention_threaded_run(void *args, const kpick_launch *launch);

/* Runs sound args. Other parts may be written by now, so this one cannot decline. */
static inline void threaded_run_part(const threaded_impl *impl, const int64_t *shape, void *args)
{
    kpick_launch launch = {.struct_size = sizeof launch, .user = impl->single_user, .shape = shape};
    if (impl->single->run(args, &launch))
        impl->reference->run(args, &launch);
}

static inline size_t parts_of(size_t total, size_t part)
{
    return (total + part - 1) / part;
}

/* Where part `index` of `parts` starts: as even as multiples of `unit` allow. */
static inline size_t part_start(size_t total, size_t unit, size_t parts, size_t index)
{
    size_t units = parts_of(total, unit), longer = units % parts;
    size_t start = (units / parts * index + (index < longer ? index : longer)) * unit;
    return start < total ? start : total;
}

#endif
