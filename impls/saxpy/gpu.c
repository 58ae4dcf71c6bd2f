/* saxpy on a GPU. A kernel's variant is the floats that each thread takes. */
#include "common/gpu_op.h"
#include "saxpy/parameters.h"
#include "saxpy/saxpy.h"

extern const gpu_program saxpy_lanes_program;

static int run(void *untyped, const kpick_launch *launch)
{
    const kpick_saxpy_args *args = untyped;
    const char *fault = saxpy_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    saxpy_parameters parameters = {args->x, args->y, (uint32_t)args->n, args->alpha};
    return gpu_op_launch(launch, &parameters, sizeof parameters);
}

static gpu_work work(const gpu_source *source, const int64_t *shape)
{
    return (gpu_work){parts_of(shape[0], source->threads * source->variant), source->variant + 1};
}

static const gpu_impl impls[] = {
    {"reference", "1", {&saxpy_lanes_program, "saxpy_reference", 64, 1}, work, false},
    {"scalar_256", "1", {&saxpy_lanes_program, "saxpy_scalar_256", 256, 1}, work, false},
    {"vector_128", "1", {&saxpy_lanes_program, "saxpy_vector_128", 128, 4}, work, true},
    {0},
};

const gpu_op saxpy_on_gpu = {"saxpy", 1, SAXPY_SHAPE_NAMES, kpick_saxpy_op, run, impls};

kpick_status kpick_saxpy_op_on(kpick_context *context, kpick_device *device, kpick_op **out)
{
    return gpu_op_create(context, device, &saxpy_on_gpu, out);
}
