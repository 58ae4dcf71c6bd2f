#include "measure/excuse.h"

#include <math.h>

#include <kpick/kpick.h>

static _Thread_local struct {
    excuses total;
    uint32_t depth;
} thread;

bool kpick_run_is_timed(void)
{
    return thread.depth > 0;
}

void kpick_excuse(uint64_t ns, bool may_be_more)
{
    thread.total.ns += ns;
    thread.total.doubts += may_be_more;
}

excuses excuses_begin(void)
{
    thread.depth++;
    return thread.total;
}

sample excuses_end(excuses before, sample taken)
{
    thread.depth--;
    double excused_ns = (double)(thread.total.ns - before.ns);
    if (!sample_is_possible(taken))
        return taken;
    /* A stall may have fallen within the excused time, so only the greater is taken off. */
    if (excused_ns > 0 && taken.elapsed_ns > 0) {
        excused_ns = fmin(excused_ns, taken.elapsed_ns - 1);
        taken.elapsed_ns -= excused_ns;
        taken.stalled_ns = fmax(0, taken.stalled_ns - excused_ns);
    }
    if (thread.total.doubts != before.doubts)
        taken = (sample){sample_cost(taken), 0, taken.runs, SAMPLE_UNCHECKED};
    return taken;
}
