#include "suite/listed_ops.h"

#include "suite/array.h"
#include "suite/case_args.h"

static bool describe_output(const op_listing *listing, size_t index, const void *args,
                            const int64_t *shape, kpick_output *out, const kpick_device *gpu)
{
    if (index > 0)
        return false;
    listing->describe_output(args, shape, gpu != NULL, out);
    /* The copy will fail, and its message quotes this name. */
    if (gpu && out->columns && !seeded_array_is_at(gpu, out->data))
        out->name = "in your own GPU memory (the check reaches only the suite's: add the shape as "
                    "a case, and call kpick_suite_tune)";
    return true;
}

/* Each hook's user is the GPU, or NULL. An op holds its device, so nothing else need outlive it. */
#define DEFINE_HOOKS(op)                                                                           \
    static bool op##_output(size_t index, void *args, const int64_t *shape, kpick_output *out,     \
                            void *gpu)                                                             \
    {                                                                                              \
        return describe_output(&op##_listing, index, args, shape, out, gpu);                       \
    }                                                                                              \
    static int op##_make_args(const int64_t *shape, void *gpu, void **args)                        \
    {                                                                                              \
        return case_args_make(&op##_listing, gpu, shape, args);                                    \
    }                                                                                              \
    static void op##_cost(const int64_t *shape, void *gpu, double *flops, double *bytes)           \
    {                                                                                              \
        (void)gpu;                                                                                 \
        op_demands demands = op##_listing.demands(shape);                                          \
        *flops = demands.flops;                                                                    \
        *bytes = demands.bytes;                                                                    \
    }

DEFINE_HOOKS(sgemm)
DEFINE_HOOKS(rmsnorm)
DEFINE_HOOKS(saxpy)
DEFINE_HOOKS(attention)
DEFINE_HOOKS(sgemm_nt)
DEFINE_HOOKS(linear)
DEFINE_HOOKS(block)

typedef struct {
    const op_listing *listing;
    bool (*output)(size_t index, void *args, const int64_t *shape, kpick_output *out, void *gpu);
    int (*make_args)(const int64_t *shape, void *gpu, void **args);
    void (*cost)(const int64_t *shape, void *gpu, double *flops, double *bytes);
} op_hooks;

static const op_hooks bundled[LISTED_OPS] = {
    [LISTED_SGEMM] = {&sgemm_listing, sgemm_output, sgemm_make_args, sgemm_cost},
    [LISTED_RMSNORM] = {&rmsnorm_listing, rmsnorm_output, rmsnorm_make_args, rmsnorm_cost},
    [LISTED_SAXPY] = {&saxpy_listing, saxpy_output, saxpy_make_args, saxpy_cost},
    [LISTED_ATTENTION] = {&attention_listing, attention_output, attention_make_args,
                          attention_cost},
    [LISTED_SGEMM_NT] = {&sgemm_nt_listing, sgemm_nt_output, sgemm_nt_make_args, sgemm_nt_cost},
    [LISTED_LINEAR] = {&linear_listing, linear_output, linear_make_args, linear_cost},
    [LISTED_BLOCK] = {&block_listing, block_output, block_make_args, block_cost},
};

static kpick_status create_checked(kpick_context *context, kpick_device *gpu, const op_hooks *hooks,
                                   kpick_op **op)
{
    const op_listing *listing = hooks->listing;
    kpick_check check = {
        .struct_size = sizeof check,
        .reference = "reference",
        .output = hooks->output,
        .copy = gpu ? seeded_array_copy : NULL,
        .user = gpu,
    };
    kpick_status status = listing->create(context, gpu, op);
    if (status == KPICK_OK)
        status = kpick_op_set_check(*op, &check);
    if (status == KPICK_OK)
        status = kpick_op_set_tolerance(*op, KPICK_F32, KPICK_ARCH_DEFAULT, listing->absolute,
                                        listing->relative);
    return status;
}

static kpick_status list_op(kpick_suite *suite, kpick_device *gpu, const op_hooks *hooks,
                            kpick_op *op)
{
    kpick_suite_op desc = {
        .struct_size = sizeof desc,
        .op = op,
        .make_args = hooks->make_args,
        .free_args = case_args_free,
        .cost = hooks->cost,
        .user = gpu,
    };
    return kpick_suite_add_op(suite, &desc);
}

kpick_status list_ops(kpick_context *context, kpick_device *device, kpick_suite *suite,
                      size_t op_count, case_lister *list_cases)
{
    kpick_device *gpu =
        device && kpick_device_describe(device)->arch != KPICK_ARCH_CPU ? device : NULL;
    kpick_op *ops[LISTED_OPS] = {0};
    size_t listed = 0;
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < op_count && status == KPICK_OK; i++)
        if (!gpu || !bundled[i].listing->cpu_only)
            status = create_checked(context, gpu, &bundled[i], &ops[i]);
    while (listed < op_count && status == KPICK_OK) {
        if (ops[listed])
            status = list_op(suite, gpu, &bundled[listed], ops[listed]);
        listed += status == KPICK_OK;
    }
    for (size_t i = 0; i < op_count && status == KPICK_OK; i++)
        if (ops[i])
            status = list_cases(suite, (listed_op)i, bundled[i].listing, ops[i]);

    /* A suite cannot give an op back, so one that it has taken must stay. */
    for (size_t i = 0; i < op_count && status != KPICK_OK; i++) {
        if (!ops[i])
            continue;
        if (i < listed)
            kpick_suite_clear_cases(suite, ops[i]);
        else
            kpick_op_destroy(ops[i]);
    }
    return status;
}
