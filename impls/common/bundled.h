/* Describes a bundled op as constant data, and registers it. */
#ifndef KPICK_IMPLS_BUNDLED_H
#define KPICK_IMPLS_BUNDLED_H

#include <kpick/kpick.h>

#include "common/cpu.h"

typedef struct {
    const char *name;
    const char *version; /* raise it with any change of speed, so that cached decisions go */
    cpu_isa isa;
    int (*run)(void *args, const kpick_launch *launch);
    size_t scratch_bytes; /* if not 0, launch->user is a scratch_pool of buffers this large */
    bool general;         /* fair on any shape: the last such impl that runs here is the default */
} bundled_impl;

/* impls ends with NULL. Those that this CPU cannot run are left out. */
kpick_status bundled_op_create(kpick_context *context, const char *name, size_t rank,
                               const char *shape_names, const bundled_impl *const *impls,
                               kpick_op **out);

#endif
