/* attention in the suite. */
#include "suite/listing.h"

#include <float.h>

#include "attention/attention.h"
#include "suite/magnitude.h"

static op_demands demands(const int64_t *shape)
{
    double queries = (double)shape[1], keys = (double)shape[2];
    double width = (double)shape[0] * (double)shape[3], masked_rows = fmin(queries, keys);
    double pairs =
        shape[4] ? masked_rows * keys - masked_rows * (masked_rows - 1) / 2 : queries * keys;
    return (op_demands){{queries * width, queries * width, keys * width, keys * width},
                        4 * pairs * width,
                        sizeof(float) * 2 * (queries + keys) * width};
}

static any_args bind(const int64_t *shape, float *const arrays[LISTED_ARRAYS])
{
    return (any_args){.attention = {.struct_size = sizeof(kpick_attention_args),
                                    .heads = shape[0],
                                    .queries = shape[1],
                                    .keys = shape[2],
                                    .head_size = shape[3],
                                    .q = arrays[1],
                                    .k = arrays[2],
                                    .v = arrays[3],
                                    .o = arrays[0],
                                    .causal = (uint32_t)shape[4]}};
}

/* A score errs as an element of sgemm does, and its weight by as much in proportion. The sums over
 * the keys add their own errors. */
static double allowed_error(const kpick_attention_args *args, int64_t width, bool on_gpu)
{
    magnitude q = magnitude_of(args->q, args->queries, width, args->ldq, on_gpu);
    magnitude k = magnitude_of(args->k, args->keys, width, args->ldk, on_gpu);
    magnitude v = magnitude_of(args->v, args->keys, width, args->ldv, on_gpu);
    double size = (double)args->head_size, scale = fabs((double)attention_scale(args));
    double score_error = scale * size * (16 * q.largest * k.largest + size * q.mean * k.mean);
    return UNIT_ROUNDOFF * (64 + (double)args->keys + score_error) * v.largest + (double)FLT_MIN;
}

static void describe_output(const void *untyped, const int64_t *shape, bool on_gpu,
                            kpick_output *out)
{
    const kpick_attention_args *args = untyped;
    out->name = "o";
    if (attention_fault(args, shape) || args->queries == 0)
        return;
    int64_t width = args->heads * args->head_size;
    out->data = args->o;
    out->rows = (size_t)args->queries;
    out->columns = (size_t)width;
    out->row_stride = (size_t)args->ldo;
    out->tolerance_scale = allowed_error(args, width, on_gpu);
}

const op_listing attention_listing = {
    .create = kpick_attention_op_on,
    .rank = ATTENTION_RANK,
    .demands = demands,
    .bind = bind,
    .describe_output = describe_output,
    .absolute = 1,
};
