/* What lengths of the spin kernel cost, as a live race measures them. Load only ever adds time, so
 * each figure is the least of many runs. */
#ifndef KPICK_CLI_GPU_TIMING_H
#define KPICK_CLI_GPU_TIMING_H

#include "cli/gpu/spinner.h"

typedef struct {
    spin_work work;
    double sample_ns; /* by the race's clock */
    double call_ns;   /* the same runs, by the wall clock around the call and a wait */
    uint32_t runs;
} spin_timing;

/* Races the entries' work, of which there are at least two, and fills in the rest. */
kpick_status time_spins(spin_timing *timings, size_t count, kpick_clock clock, uint32_t runs);

/* A run costs launch_ns, and iteration_ns for each iteration. */
typedef struct {
    double launch_ns, iteration_ns;
} spin_cost;

kpick_status calibrate_spin(const spinner *on, kpick_clock clock, spin_cost *cost);

#endif
