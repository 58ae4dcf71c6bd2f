/* Describes a bundled op to the suite, as constant data. */
#ifndef KPICK_IMPLS_SUITE_LISTING_H
#define KPICK_IMPLS_SUITE_LISTING_H

#include <kpick/ops.h>

#include "block/block.h"

enum { LISTED_RANK = 5, LISTED_ARRAYS = 4 }; /* the most of any op */

/* The layers of GPT-2 small. */
#define GPT2_WIDTH ((int64_t)768)
#define FOR_USUAL_ROWS(shape_for) shape_for(1), shape_for(8), shape_for(64), shape_for(256)

typedef union {
    kpick_sgemm_args sgemm;
    kpick_linear_args linear;
    kpick_rmsnorm_args rmsnorm;
    kpick_saxpy_args saxpy;
    kpick_attention_args attention;
    block_args block;
} any_args;

/* In doubles, which no shape overflows. */
typedef struct {
    double floats[LISTED_ARRAYS]; /* in each array, the output first */
    double flops, bytes;
} op_demands;

typedef struct {
    kpick_status (*create)(kpick_context *context, kpick_device *device, kpick_op **out);
    bool cpu_only;
    size_t rank;
    op_demands (*demands)(const int64_t *shape);
    any_args (*bind)(const int64_t *shape, float *const arrays[LISTED_ARRAYS]);
    /* Turns one of the arrays into a constant of the args. May be NULL. */
    kpick_status (*make_constant)(any_args *args, float *const arrays[LISTED_ARRAYS],
                                  kpick_constant **out);
    /* Fills in the output, with the error allowed as its tolerance_scale. Leaves it empty if args
     * are bad, so that the reference runs and names the fault. */
    void (*describe_output)(const void *args, const int64_t *shape, bool on_gpu, kpick_output *out);
    double absolute, relative; /* the tolerances that are so scaled */
    const int64_t (*usual_shapes)[LISTED_RANK];
    size_t usual_shape_count;
} op_listing;

extern const op_listing sgemm_listing, sgemm_nt_listing, linear_listing, rmsnorm_listing,
    saxpy_listing, attention_listing, block_listing;

#endif
