/* sgemm and sgemm_nt in the suite. */
#include "suite/listing.h"

#include "sgemm/sgemm.h"
#include "suite/magnitude.h"

static op_demands demands(const int64_t *shape)
{
    double m = (double)shape[0], n = (double)shape[1], k = (double)shape[2];
    return (op_demands){
        {m * n, m * k, k * n}, 2 * m * n * k, sizeof(float) * (m * n + m * k + k * n)};
}

static any_args bind(const int64_t *shape, float *const arrays[LISTED_ARRAYS])
{
    return (any_args){.sgemm = {.struct_size = sizeof(kpick_sgemm_args),
                                .m = shape[0],
                                .n = shape[1],
                                .k = shape[2],
                                .a = arrays[1],
                                .b = arrays[2],
                                .c = arrays[0]}};
}

static double allowed_error(const kpick_sgemm_args *args, bool on_gpu, bool transposed)
{
    magnitude a = magnitude_of(args->a, args->m, args->k, args->lda, on_gpu);
    magnitude b = transposed ? magnitude_of(args->b, args->n, args->k, args->ldb, on_gpu)
                             : magnitude_of(args->b, args->k, args->n, args->ldb, on_gpu);
    double held = sgemm_accumulates(args)
                      ? magnitude_of(args->c, args->m, args->n, args->ldc, on_gpu).largest
                      : 0;
    return product_error(a, b, (double)args->k, held);
}

static void describe(const kpick_sgemm_args *args, const int64_t *shape, bool on_gpu,
                     bool transposed, kpick_output *out)
{
    out->name = "c";
    if ((transposed ? sgemm_nt_fault : sgemm_fault)(args, shape) || args->m == 0)
        return;
    out->data = args->c;
    out->rows = (size_t)args->m;
    out->columns = (size_t)args->n;
    out->row_stride = (size_t)args->ldc;
    out->is_input = sgemm_accumulates(args);
    out->tolerance_scale = allowed_error(args, on_gpu, transposed);
}

static void describe_output(const void *args, const int64_t *shape, bool on_gpu, kpick_output *out)
{
    describe(args, shape, on_gpu, false, out);
}

static void describe_nt_output(const void *args, const int64_t *shape, bool on_gpu,
                               kpick_output *out)
{
    describe(args, shape, on_gpu, true, out);
}

static kpick_status create_nt(kpick_context *context, kpick_device *device, kpick_op **out)
{
    (void)device;
    return kpick_sgemm_nt_op(context, out);
}

/* clang-format off */
#define PROJECTIONS(rows) \
    {rows, 3 * GPT2_WIDTH, GPT2_WIDTH}, {rows, 4 * GPT2_WIDTH, GPT2_WIDTH}, \
    {rows, GPT2_WIDTH, 4 * GPT2_WIDTH}
/* clang-format on */
static const int64_t usual_shapes[][LISTED_RANK] = {FOR_USUAL_ROWS(PROJECTIONS)};

const op_listing sgemm_listing = {
    .create = kpick_sgemm_op_on,
    .rank = 3,
    .demands = demands,
    .bind = bind,
    .describe_output = describe_output,
    .absolute = 1,
    .usual_shapes = usual_shapes,
    .usual_shape_count = sizeof usual_shapes / sizeof usual_shapes[0],
};

const op_listing sgemm_nt_listing = {
    .create = create_nt,
    .cpu_only = true,
    .rank = 3,
    .demands = demands,
    .bind = bind,
    .describe_output = describe_nt_output,
    .absolute = 1,
};
