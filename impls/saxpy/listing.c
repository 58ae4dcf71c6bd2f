/* saxpy in the suite. */
#include "suite/listing.h"

#include <float.h>
#include <math.h>

#include "saxpy/saxpy.h"
#include "suite/magnitude.h"

static op_demands demands(const int64_t *shape)
{
    double n = (double)shape[0];
    return (op_demands){{n, n, 0}, 2 * n, sizeof(float) * 3 * n};
}

static any_args bind(const int64_t *shape, float *const arrays[LISTED_ARRAYS])
{
    return (any_args){.saxpy = {.struct_size = sizeof(kpick_saxpy_args),
                                .n = shape[0],
                                .x = arrays[1],
                                .y = arrays[0],
                                .alpha = 0.75F}};
}

static void describe_output(const void *untyped, const int64_t *shape, bool on_gpu,
                            kpick_output *out)
{
    const kpick_saxpy_args *args = untyped;
    out->name = "y";
    if (saxpy_fault(args, shape))
        return;
    out->data = args->y;
    out->columns = (size_t)args->n;
    out->is_input = true;
    /* An impl rounds once or twice, and the two terms may cancel. */
    double terms =
        fabs((double)args->alpha) * magnitude_of(args->x, 1, args->n, 0, on_gpu).largest +
        magnitude_of(args->y, 1, args->n, 0, on_gpu).largest;
    out->tolerance_scale = 8 * UNIT_ROUNDOFF * terms + (double)FLT_MIN;
}

/* clang-format off */
#define RESIDUAL(rows) {(rows) * GPT2_WIDTH}
/* clang-format on */
static const int64_t usual_shapes[][LISTED_RANK] = {FOR_USUAL_ROWS(RESIDUAL)};

const op_listing saxpy_listing = {
    .create = kpick_saxpy_op_on,
    .rank = 1,
    .demands = demands,
    .bind = bind,
    .describe_output = describe_output,
    .absolute = 1,
    .usual_shapes = usual_shapes,
    .usual_shape_count = sizeof usual_shapes / sizeof usual_shapes[0],
};
