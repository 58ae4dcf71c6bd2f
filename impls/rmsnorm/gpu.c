/* rmsnorm on a GPU. A kernel's variant is the floats that a thread takes at a time. */
#include <float.h>
#include <math.h>

#include "common/arguments.h"
#include "common/gpu_op.h"
#include "rmsnorm/parameters.h"
#include "rmsnorm/rmsnorm.h"

extern const gpu_program rmsnorm_naive_program, rmsnorm_grouped_program;

/* Never 0, so that a row of zeros stays zeros. */
static float scale_epsilon(double epsilon, float scale)
{
    double scaled = epsilon * (double)scale * (double)scale;
    return scaled < (double)FLT_MIN ? FLT_MIN : scaled > (double)FLT_MAX ? INFINITY : (float)scaled;
}

static int run(void *untyped, const kpick_launch *launch)
{
    const kpick_rmsnorm_args *args = untyped;
    const char *fault = rmsnorm_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    double epsilon = rmsnorm_epsilon(args);
    rmsnorm_parameters parameters = {
        .x = args->x,
        .weight = args->weight,
        .y = args->y,
        .ldx = (uint64_t)leading_dimension(args->ldx, args->width),
        .ldy = (uint64_t)leading_dimension(args->ldy, args->width),
        .rows = (uint32_t)args->rows,
        .width = (uint32_t)args->width,
        .epsilon = scale_epsilon(epsilon, 1),
        .epsilon_down = scale_epsilon(epsilon, RMSNORM_SCALE_DOWN),
        .epsilon_up = scale_epsilon(epsilon, RMSNORM_SCALE_UP),
    };
    return gpu_op_launch(launch, &parameters, sizeof parameters);
}

/* Both kernels pass over a row up to three times: to sum, to sum again scaled, and to write. */

static gpu_work naive_work(const gpu_source *source, const int64_t *shape)
{
    return (gpu_work){shape[1] ? parts_of(shape[0], source->threads) : 0,
                      3 * ((uint64_t)shape[1] + 1)};
}

static gpu_work grouped_work(const gpu_source *source, const int64_t *shape)
{
    enum { OTHER_TESTS = 16 }; /* in a pass: the exits, and the steps of the group's sum */
    return (gpu_work){shape[1] ? (uint64_t)shape[0] : 0,
                      3 * (parts_of(shape[1], source->threads) + OTHER_TESTS)};
}

static const gpu_impl impls[] = {
    {"reference", "1", {&rmsnorm_naive_program, "rmsnorm_reference", 64, 1}, naive_work, false},
    {"scalar_64", "1", {&rmsnorm_grouped_program, "rmsnorm_scalar_64", 64, 1}, grouped_work, false},
    {"scalar_256",
     "1",
     {&rmsnorm_grouped_program, "rmsnorm_scalar_256", 256, 1},
     grouped_work,
     false},
    {"vector_128",
     "1",
     {&rmsnorm_grouped_program, "rmsnorm_vector_128", 128, 4},
     grouped_work,
     true},
    {0},
};

const gpu_op rmsnorm_on_gpu = {"rmsnorm", 2, RMSNORM_SHAPE_NAMES, kpick_rmsnorm_op, run, impls};

kpick_status kpick_rmsnorm_op_on(kpick_context *context, kpick_device *device, kpick_op **out)
{
    return gpu_op_create(context, device, &rmsnorm_on_gpu, out);
}
