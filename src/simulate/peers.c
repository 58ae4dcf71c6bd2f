#include "simulate/peers.h"

#include "support/quantile.h"

/* The mean time of `calls` in a row. */
static double time_calls(const peer_subject *subject, size_t impl, size_t calls)
{
    uint64_t start_ns = subject->now_ns(subject->user);
    for (size_t i = 0; i < calls; i++)
        subject->run(impl, subject->user);
    return (double)(subject->now_ns(subject->user) - start_ns) / (double)calls;
}

static size_t calls_that_fit(double budget_ns, double call_ns, size_t most)
{
    double calls = call_ns > 0 ? budget_ns / call_ns : (double)most;
    return calls < 1 ? 1 : calls < (double)most ? (size_t)calls : most;
}

static size_t pick_lowest(const peer_subject *subject,
                          double (*score)(const peer_subject *subject, size_t impl))
{
    size_t best = 0;
    double best_ns = 0;
    for (size_t impl = 0; impl < subject->impls; impl++) {
        double score_ns = score(subject, impl);
        if (impl == 0 || score_ns < best_ns) {
            best = impl;
            best_ns = score_ns;
        }
    }
    return best;
}

static double one_call(const peer_subject *subject, size_t impl)
{
    return time_calls(subject, impl, 1);
}

size_t peer_one_timed_call(const peer_subject *subject)
{
    for (size_t impl = 0; impl < subject->impls; impl++)
        subject->run(impl, subject->user);
    return pick_lowest(subject, one_call);
}

static double block_mean(const peer_subject *subject, size_t impl)
{
    double rough_ns = time_calls(subject, impl, 3);
    return time_calls(subject, impl, calls_that_fit(30e6, rough_ns, 100));
}

size_t peer_block_mean(const peer_subject *subject)
{
    return pick_lowest(subject, block_mean);
}

static double block_median(const peer_subject *subject, size_t impl)
{
    enum { MOST_CALLS = 32768 };
    double times_ns[MOST_CALLS];
    subject->run(impl, subject->user);
    double rough_ns = time_calls(subject, impl, 5);
    time_calls(subject, impl, calls_that_fit(25e6, rough_ns, MOST_CALLS));
    size_t calls = calls_that_fit(100e6, rough_ns, MOST_CALLS);
    for (size_t i = 0; i < calls; i++)
        times_ns[i] = one_call(subject, impl);
    sort_values(times_ns, calls);
    return times_ns[calls / 2];
}

size_t peer_block_median(const peer_subject *subject)
{
    return pick_lowest(subject, block_median);
}
