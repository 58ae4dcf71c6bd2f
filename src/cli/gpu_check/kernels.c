/* Each bundled kernel against the CPU's reference impl. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <kpick/ops.h>

#include "cli/base/isolated.h"
#include "cli/gpu_check/checks.h"
#include "gpu/gpu.h"
#include "support/error.h"
#include "support/random.h"
#include "support/text.h"

/* Every array has room to spare and is compared whole, so that a stray write shows. */
enum { ARRAY_FLOATS = 1 << 17, ARRAY_BYTES = ARRAY_FLOATS * sizeof(float), ROW_PADDING = 3 };
enum { FIRST_INPUT, SECOND_INPUT, OUTPUT, ARRAYS };
enum { SHAPES = 5, MAX_RANK = 5 };

/* Of 1 + |expected|. Rounding in these sums is some ten times less. */
static const double TOLERANCE = 1e-4;

static kpick_status call_saxpy(kpick_op *op, const int64_t *shape, float *const arrays[ARRAYS])
{
    kpick_saxpy_args args = {sizeof args, shape[0], arrays[FIRST_INPUT], arrays[OUTPUT], 1.5F, 0};
    return kpick_call(op, shape, &args);
}

static kpick_status call_rmsnorm(kpick_op *op, const int64_t *shape, float *const arrays[ARRAYS])
{
    kpick_rmsnorm_args args = {.struct_size = sizeof args,
                               .rows = shape[0],
                               .width = shape[1],
                               .ldx = shape[1] + ROW_PADDING,
                               .ldy = shape[1] + 1,
                               .x = arrays[FIRST_INPUT],
                               .weight = arrays[SECOND_INPUT],
                               .y = arrays[OUTPUT]};
    return kpick_call(op, shape, &args);
}

static kpick_status call_sgemm(kpick_op *op, const int64_t *shape, float *const arrays[ARRAYS])
{
    kpick_sgemm_args args = {.struct_size = sizeof args,
                             .m = shape[0],
                             .n = shape[1],
                             .k = shape[2],
                             .lda = shape[2] + ROW_PADDING,
                             .ldb = shape[1] + 1,
                             .ldc = shape[1] + ROW_PADDING,
                             .a = arrays[FIRST_INPUT],
                             .b = arrays[SECOND_INPUT],
                             .c = arrays[OUTPUT]};
    return kpick_call(op, shape, &args);
}

/* K and V take a half each of the second input. */
static kpick_status call_attention(kpick_op *op, const int64_t *shape, float *const arrays[ARRAYS])
{
    int64_t width = shape[0] * shape[3];
    kpick_attention_args args = {.struct_size = sizeof args,
                                 .heads = shape[0],
                                 .queries = shape[1],
                                 .keys = shape[2],
                                 .head_size = shape[3],
                                 .ldq = width + ROW_PADDING,
                                 .ldk = width + 1,
                                 .ldv = width + 2,
                                 .ldo = width + ROW_PADDING,
                                 .q = arrays[FIRST_INPUT],
                                 .k = arrays[SECOND_INPUT],
                                 .v = arrays[SECOND_INPUT] + ARRAY_FLOATS / 2,
                                 .o = arrays[OUTPUT],
                                 .causal = (uint32_t)shape[4]};
    return kpick_call(op, shape, &args);
}

typedef struct {
    kpick_status (*create)(kpick_context *context, kpick_device *device, kpick_op **out);
    kpick_status (*call)(kpick_op *op, const int64_t *shape, float *const arrays[ARRAYS]);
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

typedef struct {
    float initial[ARRAYS][ARRAY_FLOATS];
    float expected[ARRAY_FLOATS], got[ARRAY_FLOATS];
    gpu_buffer *buffers[ARRAYS];
    const bundled_op *bundled;
    kpick_op *on_cpu, *on_device;
} comparison;

static kpick_status run_on_both(comparison *self, const int64_t *shape)
{
    memcpy(self->expected, self->initial[OUTPUT], ARRAY_BYTES);
    float *host[] = {self->initial[FIRST_INPUT], self->initial[SECOND_INPUT], self->expected};
    float *device[ARRAYS];
    kpick_status status = self->bundled->call(self->on_cpu, shape, host);
    for (size_t i = 0; status == KPICK_OK && i < ARRAYS; i++) {
        device[i] = gpu_buffer_address(self->buffers[i]);
        status = gpu_buffer_write(self->buffers[i], self->initial[i], ARRAY_BYTES);
    }
    status = status ? status : self->bundled->call(self->on_device, shape, device);
    return status ? status : gpu_buffer_read(self->buffers[OUTPUT], self->got, ARRAY_BYTES);
}

static kpick_status compare(const comparison *self, double *worst)
{
    size_t wrong = 0, unwritten = 0, stray = 0, first = 0;
    for (size_t i = ARRAY_FLOATS; i-- > 0;) {
        double expected = (double)self->expected[i];
        double error = fabs((double)self->got[i] - expected) / (1 + fabs(expected));
        *worst = fmax(*worst, error);
        if (error <= TOLERANCE)
            continue;
        wrong++;
        unwritten += self->got[i] == self->initial[OUTPUT][i];
        stray += self->expected[i] == self->initial[OUTPUT][i];
        first = i;
    }
    if (wrong == 0)
        return KPICK_OK;
    return error_set(KPICK_ERROR_IMPL_FAILED,
                     "%zu floats are wrong, of which %zu were not written and %zu lie outside the "
                     "output; float %zu is %.9g and not %.9g",
                     wrong, unwritten, stray, first, (double)self->got[first],
                     (double)self->expected[first]);
}

/* Fails only if the device is of no more use. */
static kpick_status check_impl(comparison *self, const char *impl, finding_list *findings)
{
    char subject[sizeof findings->items->subject];
    snprintf(subject, sizeof subject, "%s:%s", kpick_op_name(self->on_device), impl);
    kpick_status status = kpick_force(self->on_device, impl);
    if (status != KPICK_OK)
        return status;

    double worst = 0;
    int passed = 0, failed = 0;
    for (size_t i = 0; i < SHAPES; i++) {
        const int64_t *shape = self->bundled->shapes[i];
        shape_string at = shape_text(shape, kpick_op_rank(self->on_device));
        isolated_step("running %s at %s", subject, at.text);
        status = run_on_both(self, shape);
        status = status ? status : compare(self, &worst);
        if (status == KPICK_ERROR_TIMEOUT || status == KPICK_ERROR_DEVICE_LOST)
            return status;
        if (status == KPICK_OK)
            passed++;
        else if (status != KPICK_ERROR_UNSUPPORTED && failed++ < 2)
            finding_add(findings, RESULT_FAILED, subject, "at %s: %s", at.text, kpick_last_error());
    }
    if (failed)
        return KPICK_OK;
    finding *item =
        finding_add(findings, passed ? RESULT_PASSED : RESULT_FAILED, subject,
                    "%d of %d shapes supported, largest error %.1e", passed, SHAPES, worst);
    finding_add_figure(item, "largest_error", worst);
    return KPICK_OK;
}

static kpick_status check_op(comparison *self, kpick_device *device, kpick_context *context,
                             finding_list *findings)
{
    kpick_status status = self->bundled->create(context, NULL, &self->on_cpu);
    status = status ? status : kpick_force(self->on_cpu, "reference");
    if (status != KPICK_OK)
        return status;
    isolated_step("loading the kernels of %s", kpick_op_name(self->on_cpu));
    status = self->bundled->create(context, device, &self->on_device);
    if (status != KPICK_OK) {
        finding_add_error(findings, kpick_op_name(self->on_cpu), status);
        return KPICK_OK;
    }
    for (size_t i = 0; status == KPICK_OK && i < kpick_op_impl_count(self->on_device); i++)
        status = check_impl(self, kpick_op_impl_name(self->on_device, i), findings);
    return status;
}

kpick_status check_kernels(kpick_device *device, kpick_context *context, finding_list *findings)
{
    comparison *self = calloc(1, sizeof *self);
    if (!self)
        return error_no_memory("making the arrays");
    uint64_t random = 1;
    kpick_status status = KPICK_OK;
    isolated_step("making the arrays");
    for (size_t array = 0; status == KPICK_OK && array < ARRAYS; array++) {
        for (size_t i = 0; i < ARRAY_FLOATS; i++)
            self->initial[array][i] = (float)(2 * random_unit(&random) - 1);
        status = gpu_buffer_create(device, ARRAY_BYTES, &self->buffers[array]);
    }
    for (size_t i = 0; status == KPICK_OK && i < sizeof bundled_ops / sizeof *bundled_ops; i++) {
        self->bundled = &bundled_ops[i];
        status = check_op(self, device, context, findings);
    }
    for (size_t array = 0; array < ARRAYS; array++)
        gpu_buffer_free(self->buffers[array]);
    free(self);
    return status;
}
