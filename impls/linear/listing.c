/* linear in the suite. */
#include "suite/listing.h"

#include <math.h>

#include "common/arguments.h"
#include "linear/linear.h"
#include "suite/magnitude.h"

static op_demands demands(const int64_t *shape)
{
    double m = (double)shape[0], n = (double)shape[1], k = (double)shape[2];
    return (op_demands){{m * n, m * k, k * n, n},
                        2 * m * n * k,
                        sizeof(float) * (m * n + m * k) + (shape[3] == KPICK_F32 ? 4 : 2) * k * n};
}

static uint32_t as_field(int64_t value)
{
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

static any_args bind(const int64_t *shape, float *const arrays[LISTED_ARRAYS])
{
    return (any_args){.linear = {.struct_size = sizeof(kpick_linear_args),
                                 .m = shape[0],
                                 .n = shape[1],
                                 .k = shape[2],
                                 .dtype = as_field(shape[3]),
                                 .transposed = as_field(shape[4]),
                                 .x = arrays[1],
                                 .bias = arrays[3],
                                 .y = arrays[0]}};
}

static kpick_status make_constant(any_args *args, float *const arrays[LISTED_ARRAYS],
                                  kpick_constant **out)
{
    kpick_linear_args *own = &args->linear;
    size_t count = (size_t)(own->n * own->k);
    kpick_status status = kpick_convert_floats(arrays[2], count, own->dtype, arrays[2]);
    if (status == KPICK_OK)
        status = kpick_constant_create(arrays[2], count * dtype_bytes(own->dtype), out);
    own->w = *out;
    return status;
}

static magnitude magnitude_of_weights(const kpick_linear_args *args)
{
    const void *data = kpick_constant_data(args->w, NULL);
    int64_t rows = args->transposed ? args->n : args->k,
            columns = args->transposed ? args->k : args->n;
    if (args->dtype == KPICK_F32 || !rows || !columns)
        return magnitude_of(data, rows, columns, args->ldw, false);
    magnitude found = {0};
    for (int64_t i = 0; i < rows; i++) {
        const uint16_t *row = (const uint16_t *)data + i * leading_dimension(args->ldw, columns);
        for (int64_t j = 0; j < columns; j++) {
            double value = (double)widen(row[j], args->dtype);
            value = isfinite(value) ? value : 0;
            found.largest = fabs(value) > found.largest ? fabs(value) : found.largest;
            found.mean += value;
        }
    }
    found.mean = fabs(found.mean) / ((double)rows * (double)columns);
    return found;
}

static void describe_output(const void *untyped, const int64_t *shape, bool on_gpu,
                            kpick_output *out)
{
    const kpick_linear_args *args = untyped;
    out->name = "y";
    if (linear_fault(args, shape) || args->m == 0)
        return;
    out->data = args->y;
    out->rows = (size_t)args->m;
    out->columns = (size_t)args->n;
    out->row_stride = (size_t)args->ldy;
    out->is_input = args->flags & KPICK_SGEMM_ACCUMULATE;
    double held =
        magnitude_of(args->y, out->is_input ? args->m : 0, args->n, args->ldy, on_gpu).largest +
        magnitude_of(args->bias, args->bias != NULL, args->n, 0, on_gpu).largest;
    out->tolerance_scale = product_error(magnitude_of(args->x, args->m, args->k, args->ldx, on_gpu),
                                         magnitude_of_weights(args), (double)args->k + 1, held);
}

static kpick_status create(kpick_context *context, kpick_device *device, kpick_op **out)
{
    (void)device;
    return kpick_linear_op(context, out);
}

const op_listing linear_listing = {
    .create = create,
    .cpu_only = true,
    .rank = LINEAR_RANK,
    .demands = demands,
    .bind = bind,
    .make_constant = make_constant,
    .describe_output = describe_output,
    .absolute = 1,
};
