/* Scratch arguments for any shape of a listed op. */
#ifndef KPICK_IMPLS_SUITE_CASE_ARGS_H
#define KPICK_IMPLS_SUITE_CASE_ARGS_H

#include "suite/listing.h"

/* Returns as a kpick_suite_op's make_args does. gpu is NULL for the host. */
int case_args_make(const op_listing *listing, kpick_device *gpu, const int64_t *shape, void **args);

/* A kpick_suite_op's free_args. */
void case_args_free(void *args, void *user);

#endif
