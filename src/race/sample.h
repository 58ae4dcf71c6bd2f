/* The measurement from one trial. */
#ifndef KPICK_RACE_SAMPLE_H
#define KPICK_RACE_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

/* kpick_sample_quality and evidence files use the same values. */
typedef enum {
    SAMPLE_UNCHECKED, /* no evidence either way */
    SAMPLE_CLEAN,
    SAMPLE_STALLED,
    SAMPLE_IMPOSSIBLE,
} sample_quality;

/* Times are per run. */
typedef struct {
    double elapsed_ns;
    double stalled_ns; /* the part of elapsed_ns that was not the impl's doing */
    uint32_t runs;
    sample_quality quality;
} sample;

static inline double sample_cost(sample taken)
{
    return taken.elapsed_ns - taken.stalled_ns;
}

static inline sample sample_scaled(sample taken, double scale)
{
    taken.elapsed_ns *= scale;
    taken.stalled_ns *= scale;
    return taken;
}

/* A host clock may be too coarse to see a run, so zero is possible here. Whoever reads a clock
 * that cannot give zero marks such a sample itself. */
static inline bool sample_is_possible(sample taken)
{
    const double centuries_ns = 9e18;
    if (taken.quality == SAMPLE_IMPOSSIBLE)
        return false;
    if (!(taken.elapsed_ns >= 0 && taken.elapsed_ns < centuries_ns && taken.stalled_ns >= 0))
        return false;
    return taken.stalled_ns == 0 || taken.stalled_ns < taken.elapsed_ns;
}

#endif
