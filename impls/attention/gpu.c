/* attention on a GPU. A kernel's variant is the queries that each group takes. */
#include "attention/attention.h"
#include "attention/parameters.h"
#include "common/arguments.h"
#include "common/gpu_op.h"

extern const gpu_program attention_naive_program, attention_tiled_program;

static int run(void *untyped, const kpick_launch *launch)
{
    const kpick_attention_args *args = untyped;
    const char *fault = attention_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    int64_t width = args->heads * args->head_size;
    attention_parameters parameters = {
        .q = args->q,
        .k = args->k,
        .v = args->v,
        .o = args->o,
        .ldq = (uint64_t)leading_dimension(args->ldq, width),
        .ldk = (uint64_t)leading_dimension(args->ldk, width),
        .ldv = (uint64_t)leading_dimension(args->ldv, width),
        .ldo = (uint64_t)leading_dimension(args->ldo, width),
        .heads = (uint32_t)args->heads,
        .queries = (uint32_t)args->queries,
        .keys = (uint32_t)args->keys,
        .head_size = (uint32_t)args->head_size,
        .causal = args->causal,
        .scale = attention_scale(args),
    };
    return gpu_op_launch(launch, &parameters, sizeof parameters);
}

static uint64_t count_groups(const gpu_source *source, const int64_t *shape)
{
    return shape[3] ? (uint64_t)shape[0] * parts_of(shape[1], source->variant) : 0;
}

/* lavapipe also passes once through a loop that no thread enters, so both count one turn more. */

static gpu_work naive_work(const gpu_source *source, const int64_t *shape)
{
    uint64_t row_tests = (uint64_t)shape[3] + 1;
    return (gpu_work){count_groups(source, shape),
                      row_tests + ((uint64_t)shape[2] + 1) * (2 * row_tests + 1)};
}

static gpu_work tiled_work(const gpu_source *source, const int64_t *shape)
{
    uint32_t tile = source->threads;
    uint64_t passes_over_keys = 2 + parts_of(shape[3], tile) + 1;
    uint64_t tile_tests = 1 + ((uint64_t)shape[3] + 1) + passes_over_keys * (tile + 2);
    return (gpu_work){count_groups(source, shape), (parts_of(shape[2], tile) + 1) * tile_tests};
}

static const gpu_impl impls[] = {
    {"reference",
     "1",
     {&attention_naive_program, "attention_reference", 64, 64},
     naive_work,
     false},
    {"tiled_32",
     "1",
     {&attention_tiled_program, "attention_tiled_32", 32, ATTENTION_TILE_ROWS},
     tiled_work,
     false},
    {"tiled_64",
     "1",
     {&attention_tiled_program, "attention_tiled_64", 64, ATTENTION_TILE_ROWS},
     tiled_work,
     true},
    {0},
};

const gpu_op attention_on_gpu = {
    "attention", ATTENTION_RANK, ATTENTION_SHAPE_NAMES, kpick_attention_op, run, impls};

kpick_status kpick_attention_op_on(kpick_context *context, kpick_device *device, kpick_op **out)
{
    return gpu_op_create(context, device, &attention_on_gpu, out);
}
