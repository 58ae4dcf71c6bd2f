/* rmsnorm in the suite. */
#include "suite/listing.h"

#include <math.h>

#include "rmsnorm/rmsnorm.h"
#include "suite/magnitude.h"

#define MOST_RELATIVE_ERROR 0.05

static op_demands demands(const int64_t *shape)
{
    double width = (double)shape[1], floats = (double)shape[0] * width;
    return (op_demands){{floats, floats, width}, 4 * floats, sizeof(float) * (2 * floats + width)};
}

static any_args bind(const int64_t *shape, float *const arrays[LISTED_ARRAYS])
{
    return (any_args){.rmsnorm = {.struct_size = sizeof(kpick_rmsnorm_args),
                                  .rows = shape[0],
                                  .width = shape[1],
                                  .x = arrays[1],
                                  .weight = arrays[2],
                                  .y = arrays[0]}};
}

static void describe_output(const void *untyped, const int64_t *shape, bool on_gpu,
                            kpick_output *out)
{
    (void)on_gpu;
    const kpick_rmsnorm_args *args = untyped;
    out->name = "y";
    if (rmsnorm_fault(args, shape) || args->rows == 0)
        return;
    out->data = args->y;
    out->rows = (size_t)args->rows;
    out->columns = (size_t)args->width;
    out->row_stride = (size_t)args->ldy;
    out->is_input = args->y == args->x;
    /* Nothing cancels, so the error is relative. A sum of squares in floats drifts as it grows. */
    out->tolerance_scale =
        fmin(UNIT_ROUNDOFF * (64 + (double)args->width / 8), MOST_RELATIVE_ERROR);
}

/* clang-format off */
#define ACTIVATIONS(rows) {rows, GPT2_WIDTH}
/* clang-format on */
static const int64_t usual_shapes[][LISTED_RANK] = {FOR_USUAL_ROWS(ACTIVATIONS)};

const op_listing rmsnorm_listing = {
    .create = kpick_rmsnorm_op_on,
    .rank = 2,
    .demands = demands,
    .bind = bind,
    .describe_output = describe_output,
    .absolute = 1e-30, /* for denormals, which a GPU may flush */
    .relative = 1,
    .usual_shapes = usual_shapes,
    .usual_shape_count = sizeof usual_shapes / sizeof usual_shapes[0],
};
