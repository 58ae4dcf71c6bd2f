#include "measure/excuse.h"

#include <math.h>

#include <kpick/kpick.h>

static _Thread_local excuses total;

bool kpick_run_is_timed(void)
{
    return total.clock != NULL;
}

void kpick_excuse(uint64_t ns, bool may_be_more)
{
    total.ns += ns;
    total.doubts += may_be_more;
}

excuses excuses_begin(const host_clock *clock)
{
    excuses before = total;
    total.clock = clock;
    return before;
}

uint64_t excuse_clock_ns(void)
{
    return total.clock ? host_clock_now(total.clock) : 0;
}

sample excuses_end(excuses before, sample taken)
{
    total.clock = before.clock;
    double excused_ns = (double)(total.ns - before.ns);
    if (!sample_is_possible(taken))
        return taken;
    /* A stall may have fallen within the excused time, so only the greater is taken off. */
    if (excused_ns > 0 && taken.elapsed_ns > 0) {
        excused_ns = fmin(excused_ns, taken.elapsed_ns - 1);
        taken.elapsed_ns -= excused_ns;
        taken.stalled_ns = fmax(0, taken.stalled_ns - excused_ns);
    }
    if (total.doubts != before.doubts)
        taken = (sample){sample_cost(taken), 0, taken.runs, SAMPLE_UNCHECKED};
    return taken;
}
