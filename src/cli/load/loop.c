#include "cli/load/loop.h"

#include <math.h>

#include "support/monotonic.h"

static volatile uint64_t carried = 1;

/* Each step needs the one before, so time is in proportion to the count. One copy of the code
 * serves all callers, so that its alignment cannot differ between them. */
__attribute__((noinline)) void loop_run(uint64_t iterations)
{
    uint64_t value = carried;
    for (uint64_t i = 0; i < iterations; i++)
        value = (value ^ value >> 29) * UINT64_C(0x9E3779B97F4A7C15);
    carried = value;
}

double loop_iteration_ns(void)
{
    /* Far shorter than a time slice, so that some tries are undisturbed. */
    enum { TRIES = 200, SHORTEST_TRY_NS = 10000 };
    uint64_t iterations = 1024;
    double best_ns = HUGE_VAL;
    for (int tries = 0; tries < TRIES;) {
        uint64_t start_ns = monotonic_ns();
        loop_run(iterations);
        uint64_t spent_ns = monotonic_ns() - start_ns;
        if (spent_ns < SHORTEST_TRY_NS) {
            iterations *= 2;
        } else {
            best_ns = fmin(best_ns, (double)spent_ns / (double)iterations);
            tries++;
        }
    }
    return best_ns;
}
