/* block in the check matrix. */
#include "suite/listing.h"

#include "suite/magnitude.h"

static op_demands demands(const int64_t *shape)
{
    double tokens = (double)shape[0], width = (double)shape[1] * (double)shape[2];
    double rows = tokens * width, matrices = BLOCK_MATRICES * width * width;
    double projections = 2 * tokens * matrices, attention = 2 * (tokens + 1) * rows;
    double norms_and_residuals = 2 * (4 + 2) * rows;
    return (op_demands){{rows, 2 * width, matrices, BLOCK_SCRATCH * rows},
                        projections + attention + norms_and_residuals,
                        sizeof(float) * ((2 + BLOCK_SCRATCH) * rows + 2 * width + matrices)};
}

static any_args bind(const int64_t *shape, float *const arrays[LISTED_ARRAYS])
{
    (void)shape;
    return (any_args){.block = {arrays[0], arrays[1], arrays[2], arrays[3]}};
}

static void describe_output(const void *untyped, const int64_t *shape, bool on_gpu,
                            kpick_output *out)
{
    (void)on_gpu;
    const block_args *args = untyped;
    out->name = "x";
    if (!args || shape[0] == 0)
        return;
    out->data = args->x;
    out->rows = (size_t)shape[0];
    out->columns = (size_t)(shape[1] * shape[2]);
    out->is_input = true;
    /* The damping keeps x to a few units, whatever the width. */
    out->tolerance_scale = UNIT_ROUNDOFF * 16 * (64 + (double)out->columns);
}

const op_listing block_listing = {
    .create = block_op_on,
    .rank = 3,
    .demands = demands,
    .bind = bind,
    .describe_output = describe_output,
    .absolute = 1,
};
