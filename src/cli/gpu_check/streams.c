/* A race on one stream collects trials that were left on another, which the application has since
 * begun to capture, or has destroyed. */
#include "cli/gpu_check/checks.h"

enum { NON_BLOCKING = 1, SLOW_ITERATIONS = 20000, MOST_CALLS = 2000 };

static void destroy_stream(void *stream)
{
    DRIVE(CUDA_OR_HIP("cuStreamDestroy_v2", "hipStreamDestroy"), (void *), stream);
}

static void race_beside(const char *subject, bool captures)
{
    worker_step("racing %s", subject);
    spin_work slow = spin_in_launches(SLOW_ITERATIONS), fast = spin_in_launches(1);
    kpick_op *op = spinner_make_op(bench.context, "streams", (kpick_policy){0});
    add_impl(op, "slow", spin_impl_run, &slow);
    add_impl(op, "fast", spin_impl_run, &fast);
    void *other = NULL;
    DRIVE(CUDA_OR_HIP("cuStreamCreate", "hipStreamCreateWithFlags"), (void **, unsigned), &other,
          NON_BLOCKING);
    for (int calls = 0; calls < 3; calls++)
        must(kpick_call_on(op, NULL, NULL, other));
    (captures ? begin_capture : destroy_stream)(other);
    for (int calls = 0; calls < MOST_CALLS && !kpick_winner(op, NULL); calls++) {
        must(kpick_call(op, NULL, NULL));
        spinner_wait();
    }
    const char *winner = kpick_winner(op, NULL);
    if (!same(winner, "fast"))
        give_up_with(KPICK_ERROR_IMPL_FAILED, "the winner is %s", winner ? winner : "none");
    if (captures) {
        destroy_graph(end_capture(other));
        destroy_stream(other);
    }
    add_finding(RESULT_PASSED, subject, NULL, "the race ended, and picked the fast impl");
    kpick_op_destroy(op);
}

void check_streams(void)
{
    bench_load_spinner();
    bench_application();
    race_beside("beside a capture", true);
    race_beside("after a stream's end", false);
    if (bench.info->arch != KPICK_ARCH_HIP)
        return;
    int code = ((int (*)(void))driver_function("hipGetLastError"))();
    add_finding(PASSED_IF(code == 0), "hipGetLastError", NULL,
                "gives %d after loading a kernel and racing", code);
}
