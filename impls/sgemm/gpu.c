/* sgemm on a GPU. A kernel's variant is the columns of C that each group takes. */
#include "common/arguments.h"
#include "common/gpu_op.h"
#include "sgemm/parameters.h"
#include "sgemm/sgemm.h"

extern const gpu_program sgemm_naive_program, sgemm_tiled_program;

static int run(void *untyped, const kpick_launch *launch)
{
    const kpick_sgemm_args *args = untyped;
    const char *fault = sgemm_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    sgemm_parameters parameters = {
        .a = args->a,
        .b = args->b,
        .c = args->c,
        .lda = (uint64_t)leading_dimension(args->lda, args->k),
        .ldb = (uint64_t)leading_dimension(args->ldb, args->n),
        .ldc = (uint64_t)leading_dimension(args->ldc, args->n),
        .m = (uint32_t)args->m,
        .n = (uint32_t)args->n,
        .k = (uint32_t)args->k,
        .accumulate = sgemm_accumulates(args),
    };
    return gpu_op_launch(launch, &parameters, sizeof parameters);
}

static gpu_work naive_work(const gpu_source *source, const int64_t *shape)
{
    uint32_t columns = source->variant, rows = source->threads / columns;
    return (gpu_work){parts_of(shape[0], rows) * parts_of(shape[1], columns),
                      (uint64_t)shape[2] + 1};
}

static gpu_work tiled_work(const gpu_source *source, const int64_t *shape)
{
    enum { DEPTH = 16, STORE_TESTS = 4 * 5 + 5 };
    uint32_t tile = source->variant, loads = DEPTH * tile / source->threads;
    uint32_t slice_tests = 1 + (loads + 1) + (DEPTH + 1);
    return (gpu_work){parts_of(shape[0], tile) * parts_of(shape[1], tile),
                      (parts_of(shape[2], DEPTH) + 1) * slice_tests + STORE_TESTS};
}

static const gpu_impl impls[] = {
    {"reference", "2", {&sgemm_naive_program, "sgemm_reference", 64, 32}, naive_work, false},
    {"tiled_32", "2", {&sgemm_tiled_program, "sgemm_tiled_32", 64, 32}, tiled_work, true},
    {"tiled_64", "2", {&sgemm_tiled_program, "sgemm_tiled_64", 256, 64}, tiled_work, false},
    {0},
};

const gpu_op sgemm_on_gpu = {"sgemm", 3, SGEMM_SHAPE_NAMES, kpick_sgemm_op, run, impls};

kpick_status kpick_sgemm_op_on(kpick_context *context, kpick_device *device, kpick_op **out)
{
    return gpu_op_create(context, device, &sgemm_on_gpu, out);
}
