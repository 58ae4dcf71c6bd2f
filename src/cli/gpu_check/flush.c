/* kpick's flush against a memset far larger than any cache, before a kernel that reads memory. */
#include "cli/gpu_check/checks.h"

enum { LENGTH = 1 << 21, TRIALS = 9, EVICTING_BYTES = 1 << 30 };
static const int64_t SHAPE[] = {LENGTH};

static kpick_op *saxpy;
static gpu_buffer *evicting;
static void *latest_stream;

static int run_saxpy(void *args, const kpick_launch *launch)
{
    latest_stream = launch->stream;
    return (int)kpick_call_on(saxpy, SHAPE, args, launch->stream);
}

static void evict(void *args, const int64_t *shape, void *user)
{
    (void)args, (void)shape, (void)user;
    void *address = gpu_buffer_address(evicting);
    if (bench.info->arch == KPICK_ARCH_CUDA)
        DRIVE("cuMemsetD8Async", (unsigned long long, unsigned char, size_t, void *),
              (uintptr_t)address, 0, EVICTING_BYTES, latest_stream);
    else
        DRIVE("hipMemsetAsync", (void *, int, size_t, void *), address, 0, EVICTING_BYTES,
              latest_stream);
}

/* The two impls are the same kernel. */
static double time_saxpy(float *vectors, bool by_flush)
{
    const kpick_op_desc desc = {sizeof desc, "flushed", .device = bench.device,
                                .reset = by_flush ? NULL : evict};
    const kpick_policy policy = {sizeof policy, .warmup_trials = 1, .active_trials = TRIALS,
                                 .flags = by_flush ? KPICK_POLICY_FLUSH_CACHES : 0};
    kpick_op *op = NULL;
    kpick_decision *decision = NULL;
    must(kpick_op_create(bench.context, &desc, &op));
    must(kpick_op_set_policy(op, &policy));
    add_impl(op, "a", run_saxpy, NULL);
    add_impl(op, "b", run_saxpy, NULL);
    must(kpick_tune(
        op, NULL,
        &(kpick_saxpy_args){sizeof(kpick_saxpy_args), LENGTH, vectors, vectors + LENGTH, 0, 0}));
    must(kpick_decision_get(op, NULL, &decision));
    double estimate_ns = decision->estimate_ns;
    kpick_decision_destroy(decision);
    kpick_op_destroy(op);
    return estimate_ns;
}

void check_flush(void)
{
    static const char subject[] = "saxpy of 16 MiB";
    worker_step("setting up saxpy");
    must(kpick_saxpy_op_on(bench.context, bench.device, &saxpy));
    must(kpick_force(saxpy, "vector_128"));
    gpu_buffer *vectors = bench_buffer(2 * sizeof(float) * LENGTH);
    evicting = bench_buffer(EVICTING_BYTES);
    if (!vectors || !evicting) {
        add_finding(RESULT_SKIPPED, subject, NULL, "the device has no GiB to spare");
        return;
    }
    worker_step("timing saxpy on cold caches");
    double flushed_ns = time_saxpy(gpu_buffer_address(vectors), true);
    double evicted_ns = time_saxpy(gpu_buffer_address(vectors), false);
    add_finding(PASSED_IF(flushed_ns >= 0.85 * evicted_ns - bench.info->event_resolution_ns),
                subject, FIGURES({"flushed_ns", flushed_ns}, {"evicted_ns", evicted_ns}),
                "%s after a flush, %s after a memset of 1 GiB", TIME(flushed_ns), TIME(evicted_ns));
}
