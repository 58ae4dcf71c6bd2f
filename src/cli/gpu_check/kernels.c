/* Each bundled kernel against the CPU's reference impl. */
#include "cli/gpu_check/checks.h"
#include "support/random.h"

/* Every array has room to spare and is compared whole, so that a stray write shows. */
enum { ARRAY_FLOATS = 1 << 17, ARRAY_BYTES = ARRAY_FLOATS * sizeof(float), PADDING = 3 };
enum { FIRST, SECOND, OUTPUT, ARRAYS };
enum { SHAPES = 5, MAX_RANK = 5 };

/* Of 1 + |expected|. Rounding in these sums is some ten times less. */
static const double TOLERANCE = 1e-4;

static kpick_status call_saxpy(kpick_op *op, const int64_t *shape, float *const *arrays)
{
    kpick_saxpy_args args = {sizeof args, shape[0], arrays[FIRST], arrays[OUTPUT], 1.5F, 0};
    return kpick_call(op, shape, &args);
}

static kpick_status call_rmsnorm(kpick_op *op, const int64_t *shape, float *const *arrays)
{
    kpick_rmsnorm_args args = {sizeof args,
                               .rows = shape[0],
                               .width = shape[1],
                               .ldx = shape[1] + PADDING,
                               .ldy = shape[1] + 1,
                               .x = arrays[FIRST],
                               .weight = arrays[SECOND],
                               .y = arrays[OUTPUT]};
    return kpick_call(op, shape, &args);
}

static kpick_status call_sgemm(kpick_op *op, const int64_t *shape, float *const *arrays)
{
    int64_t m = shape[0], n = shape[1], k = shape[2];
    kpick_sgemm_args args = {sizeof args,
                             .m = m,
                             .n = n,
                             .k = k,
                             .lda = k + PADDING,
                             .ldb = n + 1,
                             .ldc = n + PADDING,
                             .a = arrays[FIRST],
                             .b = arrays[SECOND],
                             .c = arrays[OUTPUT]};
    return kpick_call(op, shape, &args);
}

/* K and V take a half each of the second input. */
static kpick_status call_attention(kpick_op *op, const int64_t *shape, float *const *arrays)
{
    int64_t width = shape[0] * shape[3];
    kpick_attention_args args = {sizeof args,
                                 .heads = shape[0],
                                 .queries = shape[1],
                                 .keys = shape[2],
                                 .head_size = shape[3],
                                 .ldq = width + PADDING,
                                 .ldk = width + 1,
                                 .ldv = width + 2,
                                 .ldo = width + PADDING,
                                 .q = arrays[FIRST],
                                 .k = arrays[SECOND],
                                 .v = arrays[SECOND] + ARRAY_FLOATS / 2,
                                 .o = arrays[OUTPUT],
                                 .causal = (uint32_t)shape[4]};
    return kpick_call(op, shape, &args);
}

typedef struct {
    kpick_status (*create)(kpick_context *context, kpick_device *device, kpick_op **out);
    kpick_status (*call)(kpick_op *op, const int64_t *shape, float *const *arrays);
    int64_t shapes[SHAPES][MAX_RANK]; /* on and off the edges of warps, workgroups and tiles */
} bundled_op;

static const bundled_op bundled_ops[] = {
    {kpick_saxpy_op_on, call_saxpy, {{1}, {63}, {1024}, {4099}, {100003}}},
    {kpick_rmsnorm_op_on, call_rmsnorm, {{1, 1}, {3, 33}, {64, 768}, {257, 65}, {5, 4099}}},
    {kpick_sgemm_op_on,
     call_sgemm,
     {{1, 1, 1}, {1, 257, 130}, {128, 128, 64}, {67, 35, 291}, {131, 197, 17}}},
    {kpick_attention_op_on,
     call_attention,
     {{1, 1, 1, 1, 0},
      {2, 1, 130, 64, 1},
      {3, 5, 33, 67, 0},
      {2, 67, 65, 96, 1},
      {1, 4, 64, 256, 1}}},
};

static float initial[ARRAYS][ARRAY_FLOATS], expected[ARRAY_FLOATS], got[ARRAY_FLOATS];
static gpu_buffer *buffers[ARRAYS];
static kpick_op *on_cpu, *on_device;

static kpick_status run_on_both(const bundled_op *bundled, const int64_t *shape)
{
    memcpy(expected, initial[OUTPUT], ARRAY_BYTES);
    float *host[] = {initial[FIRST], initial[SECOND], expected}, *device[ARRAYS];
    kpick_status status = bundled->call(on_cpu, shape, host);
    for (size_t i = 0; status == KPICK_OK && i < ARRAYS; i++) {
        device[i] = gpu_buffer_address(buffers[i]);
        status = gpu_buffer_write(buffers[i], initial[i], ARRAY_BYTES);
    }
    status = status ? status : bundled->call(on_device, shape, device);
    return status ? status : gpu_buffer_read(buffers[OUTPUT], got, ARRAY_BYTES);
}

static kpick_status compare(double *worst)
{
    size_t wrong = 0, unwritten = 0, stray = 0, first = 0;
    for (size_t i = ARRAY_FLOATS; i-- > 0;) {
        double error = fabs((double)got[i] - (double)expected[i]) / (1 + fabs((double)expected[i]));
        *worst = fmax(*worst, error);
        if (error <= TOLERANCE)
            continue;
        wrong++;
        unwritten += got[i] == initial[OUTPUT][i];
        stray += expected[i] == initial[OUTPUT][i];
        first = i;
    }
    if (wrong == 0)
        return KPICK_OK;
    return kpick_set_error(KPICK_ERROR_IMPL_FAILED,
                           TEXT("%zu floats are wrong, of which %zu were not written and %zu lie "
                                "outside the output; float %zu is %.9g and not %.9g",
                                wrong, unwritten, stray, first, (double)got[first],
                                (double)expected[first]));
}

static void check_impl(const bundled_op *bundled, const char *impl)
{
    const char *subject = TEXT("%s:%s", kpick_op_name(on_device), impl);
    must(kpick_force(on_device, impl));
    double worst = 0;
    int passed = 0, failed = 0;
    for (size_t i = 0; i < SHAPES; i++) {
        shape_string at = shape_text(bundled->shapes[i], kpick_op_rank(on_device));
        worker_step("running %s at %s", subject, at.text);
        kpick_status status = run_on_both(bundled, bundled->shapes[i]);
        status = status ? status : compare(&worst);
        if (status == KPICK_ERROR_TIMEOUT || status == KPICK_ERROR_DEVICE_LOST)
            must(status);
        passed += status == KPICK_OK;
        if (status != KPICK_OK && status != KPICK_ERROR_UNSUPPORTED && failed++ < 2)
            add_finding(RESULT_FAILED, subject, NULL, "at %s: %s", at.text, kpick_last_error());
    }
    if (!failed)
        add_finding(PASSED_IF(passed), subject, FIGURES({"largest_error", worst}),
                    "%d of %d shapes supported, largest error %.1e", passed, SHAPES, worst);
}

void check_kernels(void)
{
    uint64_t random = 1;
    worker_step("making the arrays");
    for (size_t array = 0; array < ARRAYS; array++) {
        for (size_t i = 0; i < ARRAY_FLOATS; i++)
            initial[array][i] = (float)(2 * random_unit(&random) - 1);
        buffers[array] = bench_buffer(ARRAY_BYTES);
    }
    for (const bundled_op *each = bundled_ops; each < bundled_ops + LENGTH_OF(bundled_ops);
         each++) {
        must(each->create(bench.context, NULL, &on_cpu));
        must(kpick_force(on_cpu, "reference"));
        worker_step("loading the kernels of %s", kpick_op_name(on_cpu));
        kpick_status status = each->create(bench.context, bench.device, &on_device);
        if (status != KPICK_OK)
            add_finding(RESULT_FAILED, kpick_op_name(on_cpu), FIGURES({"status", status}), "%s",
                        kpick_last_error());
        for (size_t i = 0; status == KPICK_OK && i < kpick_op_impl_count(on_device); i++)
            check_impl(each, kpick_op_impl_name(on_device, i));
    }
}
