/* How far an op's timed runs can be trusted, from those that repeat an impl on a shape. The counts
 * fade, so that they follow the machine's load. Starts zeroed. */
#ifndef KPICK_MODEL_NOISE_H
#define KPICK_MODEL_NOISE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double seconds, cold_starts; /* second runs, and those far faster than the first */
    double repeats, strays;      /* later runs, and those far from the fastest */
    double spread;               /* the sum of their distances from it, as logarithms */
} noise_gauge;

/* Of a run after `runs` others, the fastest of which took `least_ns`. */
static inline void noise_note(noise_gauge *noise, uint32_t runs, double cost_ns, double least_ns)
{
    const double far = 0.26, memory = 0.998;
    double distance = log(cost_ns / least_ns);
    if (runs == 1) {
        noise->seconds = noise->seconds * memory + 1;
        noise->cold_starts = noise->cold_starts * memory + (distance < -far);
    } else {
        noise->repeats = noise->repeats * memory + 1;
        noise->strays = noise->strays * memory + (fabs(distance) > far);
        noise->spread = noise->spread * memory + fmin(fabs(distance), 1);
    }
}

/* The chance that a stall or a cold start slowed every one of that many runs. Stalls come in
 * bursts, so a second is likelier than the first. */
static inline double noise_chance_slowed(const noise_gauge *noise, uint32_t runs)
{
    double cold = (noise->cold_starts + 0.5) / (noise->seconds + 10);
    double once = fmin((noise->strays + 0.5) / (noise->repeats + 10), 0.6);
    return fmax(once, cold) * pow(once, 0.6 * (runs - 1));
}

/* The logarithm of a ratio of times that a few runs cannot tell from 1. */
static inline double noise_margin(const noise_gauge *noise)
{
    return 0.02 + 2 * (noise->spread + 0.3) / (noise->repeats + 1);
}

/* Whether that many runs, with the model's word, are enough to call an impl slower for good. */
static inline bool noise_allows_verdict(const noise_gauge *noise, uint32_t runs)
{
    return runs > 0 &&
           (noise_chance_slowed(noise, 2) < 0.02 || noise_chance_slowed(noise, runs) < 0.002);
}

#endif
