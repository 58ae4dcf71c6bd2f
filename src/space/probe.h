/* Builds, checks and times one point, with no more runs than it takes to place it. Hold no lock. */
#ifndef KPICK_SPACE_PROBE_H
#define KPICK_SPACE_PROBE_H

#include "dispatch/tuning.h"
#include "model/noise.h"

/* What the probes of one search share. Starts zeroed, but for the first three fields. */
typedef struct {
    tuning *job;
    uint64_t number; /* of the point, from 1 */
    double best_ns;  /* 0: none has run */
    double best_first_run_ns;
    double taken_ns; /* by the latest point, as far as its steps were timed */
    noise_gauge noise;
    bool has_expected; /* outputs, from the reference */
    char fault[400];   /* of the latest point that failed */
    uint64_t builds;   /* of points that worked */
    double longest_build_ns;
} prober;

/* `who` is a candidate that its record does not list. The result counts if this gives KPICK_OK and
 * the job has not stopped, or if it is a crash. */
kpick_status probe_point(prober *self, candidate *who, point_result *out);

/* Of a point that worked. */
void probe_note_build(prober *self, double build_ns);

#endif
