/* Creates the bundled ops with checking on, and lists them in a suite. */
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

typedef struct {
    const op_listing *listing;
    bool (*output)(size_t index, void *args, const int64_t *shape, kpick_output *out, void *gpu);
    int (*make_args)(const int64_t *shape, void *gpu, void **args);
    void (*cost)(const int64_t *shape, void *gpu, double *flops, double *bytes);
} op_hooks;

enum { OP_COUNT = 3 };

static const op_hooks bundled[OP_COUNT] = {
    {&sgemm_listing, sgemm_output, sgemm_make_args, sgemm_cost},
    {&rmsnorm_listing, rmsnorm_output, rmsnorm_make_args, rmsnorm_cost},
    {&saxpy_listing, saxpy_output, saxpy_make_args, saxpy_cost},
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

static kpick_status list_cases(kpick_suite *suite, const op_listing *listing, kpick_op *op)
{
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < listing->usual_shape_count && status == KPICK_OK; i++) {
        kpick_case desc = {.struct_size = sizeof desc, .op = op, .shape = listing->usual_shapes[i]};
        status = kpick_suite_add_case(suite, &desc);
    }
    return status;
}

kpick_status kpick_ops_suite(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    if (!context || !suite)
        return kpick_set_error(KPICK_ERROR_INVALID, context ? "kpick_ops_suite: suite is NULL"
                                                            : "kpick_ops_suite: context is NULL");
    kpick_device *gpu =
        device && kpick_device_describe(device)->arch != KPICK_ARCH_CPU ? device : NULL;
    kpick_op *ops[OP_COUNT] = {0};
    size_t listed = 0;
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < OP_COUNT && status == KPICK_OK; i++)
        status = create_checked(context, gpu, &bundled[i], &ops[i]);
    while (listed < OP_COUNT && status == KPICK_OK) {
        status = list_op(suite, gpu, &bundled[listed], ops[listed]);
        listed += status == KPICK_OK;
    }
    for (size_t i = 0; i < OP_COUNT && status == KPICK_OK; i++)
        status = list_cases(suite, bundled[i].listing, ops[i]);

    /* A suite cannot give an op back, so one that it has taken must stay. */
    for (size_t i = 0; i < OP_COUNT && status != KPICK_OK; i++) {
        if (i < listed)
            kpick_suite_clear_cases(suite, ops[i]);
        else
            kpick_op_destroy(ops[i]);
    }
    return status;
}
