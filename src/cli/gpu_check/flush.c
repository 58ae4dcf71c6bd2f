/* kpick's flush against a memset far larger than any cache, before a kernel that reads memory. */
#include <kpick/ops.h>

#include "cli/base/isolated.h"
#include "cli/gpu_check/application.h"
#include "cli/gpu_check/checks.h"
#include "gpu/gpu.h"
#include "support/text.h"

enum { LENGTH = 1 << 21, TRIALS = 9, EVICTING_BYTES = 1 << 30 };
static const int64_t SHAPE[] = {LENGTH};

typedef struct {
    kpick_device *device;
    kpick_op *saxpy;
    gpu_buffer *vectors, *evicting;
    kpick_saxpy_args args;
    int (*cuda_clear)(unsigned long long address, unsigned char value, size_t bytes, void *stream);
    int (*hip_clear)(void *address, int value, size_t bytes, void *stream);
    void *stream;
    int clear_code;
} flush_check;

static int run_saxpy(void *args, const kpick_launch *launch)
{
    flush_check *self = args;
    self->stream = launch->stream;
    return (int)kpick_call_on(self->saxpy, SHAPE, &self->args, launch->stream);
}

static void evict(void *args, const int64_t *shape, void *user)
{
    (void)shape, (void)user;
    flush_check *self = args;
    void *address = gpu_buffer_address(self->evicting);
    self->clear_code |= self->cuda_clear
                            ? self->cuda_clear((uintptr_t)address, 0, EVICTING_BYTES, self->stream)
                            : self->hip_clear(address, 0, EVICTING_BYTES, self->stream);
}

/* The two impls are the same kernel. */
static kpick_status time_saxpy(flush_check *self, kpick_context *context, bool by_flush,
                               double *estimate_ns)
{
    const kpick_op_desc desc = {sizeof desc, "flushed", .device = self->device,
                                .reset = by_flush ? NULL : evict};
    const kpick_policy policy = {sizeof policy, .warmup_trials = 1, .active_trials = TRIALS,
                                 .flags = by_flush ? KPICK_POLICY_FLUSH_CACHES : 0};
    kpick_op *op = NULL;
    kpick_decision *decision = NULL;
    kpick_status status = kpick_op_create(context, &desc, &op);
    status = status ? status : kpick_op_set_policy(op, &policy);
    for (int i = 0; status == KPICK_OK && i < 2; i++)
        status = kpick_op_add(
            op, &(kpick_impl_desc){sizeof(kpick_impl_desc), i ? "b" : "a", .run = run_saxpy});
    status = status ? status : kpick_tune(op, NULL, self);
    status = status ? status : kpick_decision_get(op, NULL, &decision);
    *estimate_ns = status ? 0 : decision->estimate_ns;
    kpick_decision_destroy(decision);
    kpick_op_destroy(op);
    return status ? status : driver_status("a memset", self->clear_code);
}

static kpick_status compare(flush_check *self, kpick_context *context, finding_list *findings)
{
    float *vectors = gpu_buffer_address(self->vectors);
    self->args = (kpick_saxpy_args){sizeof self->args, LENGTH, vectors, vectors + LENGTH, 0, 0};
    double flushed_ns = 0, evicted_ns = 0;
    isolated_step("timing saxpy on cold caches");
    kpick_status status = time_saxpy(self, context, true, &flushed_ns);
    status = status ? status : time_saxpy(self, context, false, &evicted_ns);
    if (status != KPICK_OK)
        return status;
    double least_ns = 0.85 * evicted_ns - kpick_device_describe(self->device)->event_resolution_ns;
    finding *item = finding_add(findings, flushed_ns >= least_ns ? RESULT_PASSED : RESULT_FAILED,
                                "saxpy of 16 MiB", "%s after a flush, %s after a memset of 1 GiB",
                                duration_text(flushed_ns).text, duration_text(evicted_ns).text);
    finding_add_figure(item, "flushed_ns", flushed_ns);
    finding_add_figure(item, "evicted_ns", evicted_ns);
    return KPICK_OK;
}

kpick_status check_flush(kpick_device *device, kpick_context *context, finding_list *findings)
{
    kpick_arch arch = kpick_device_describe(device)->arch;
    flush_check self = {.device = device};
    isolated_step("setting up saxpy");
    kpick_status status = arch == KPICK_ARCH_CUDA
                              ? find_driver_function(device, "cuMemsetD8Async", &self.cuda_clear)
                              : find_driver_function(device, "hipMemsetAsync", &self.hip_clear);
    status = status ? status : kpick_saxpy_op_on(context, device, &self.saxpy);
    status = status ? status : kpick_force(self.saxpy, "vector_128");
    status = status ? status : gpu_buffer_create(device, 2 * sizeof(float) * LENGTH, &self.vectors);
    status = status ? status : gpu_buffer_create(device, EVICTING_BYTES, &self.evicting);
    if (status == KPICK_ERROR_NO_MEMORY) {
        finding_add(findings, RESULT_SKIPPED, "saxpy of 16 MiB", "the device has no GiB to spare");
        status = KPICK_OK;
    } else if (status == KPICK_OK) {
        status = compare(&self, context, findings);
    }
    gpu_buffer_free(self.evicting);
    gpu_buffer_free(self.vectors);
    return status;
}
