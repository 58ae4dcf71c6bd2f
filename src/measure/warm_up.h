/* An idle GPU slows its clocks, and raises them only after some time under load. This says how long
 * to keep it working before samples count. It is pure. */
#ifndef KPICK_MEASURE_WARM_UP_H
#define KPICK_MEASURE_WARM_UP_H

#include <math.h>
#include <stdbool.h>

typedef struct {
    double window_end_ns, most_ns;
    double least_ns, least_before_ns; /* of the samples in this window, and in the last */
} warm_up;

/* It takes from 50 to 800 ms, or less in proportion for a tuning budget under 300 ms. */
static inline warm_up warm_up_start(double budget_ns)
{
    double least_ns = fmin(50e6, budget_ns / 6);
    return (warm_up){least_ns / 2, 16 * least_ns, HUGE_VAL, HUGE_VAL};
}

/* Takes a sample, and the time so far. The windows double, so that a slow rise shows too. */
static inline bool warm_up_is_over(warm_up *self, double sample_ns, double spent_ns)
{
    self->least_ns = fmin(self->least_ns, sample_ns);
    if (spent_ns < self->window_end_ns)
        return false;
    bool has_fallen = self->least_ns < 0.98 * self->least_before_ns;
    *self = (warm_up){2 * spent_ns, self->most_ns, HUGE_VAL, self->least_ns};
    return !has_fallen || spent_ns >= self->most_ns;
}

#endif
