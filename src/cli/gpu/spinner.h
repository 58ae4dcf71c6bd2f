/* The kernel of adjustable cost, loaded on one device in a worker. */
#ifndef KPICK_CLI_GPU_SPINNER_H
#define KPICK_CLI_GPU_SPINNER_H

#include "cli/base/workshop.h"
#include "gpu/gpu.h"

/* Loads the kernel, and checks a first run, so that none of the later ones compiles it. A timeout
 * of 0 is kpick's default. Returns a failure only if it cannot be loaded. */
kpick_status spinner_open(kpick_device *device, uint64_t timeout_ns);
void spinner_close(void);

/* What an impl does: so many launches of so many workgroups, of a loop of this length. */
typedef struct {
    gpu_kernel *kernel;
    uint32_t iterations, groups, launches;
} spin_work;

/* One launch of one workgroup, unless the loop is longer than the device allows. Its parts then
 * run one after another, so that the time stays in proportion; or as workgroups of one launch. */
spin_work spin_in_launches(double iterations);
spin_work spin_in_groups(double iterations);

/* Queues the work with no part taken by kpick, and gives the driver's code. */
int spin_launch(const spin_work *work, void *stream);

/* An impl's run, whose user pointer is a spin_work. */
int spin_impl_run(void *args, const kpick_launch *launch);

void spinner_wait(void);
void spin_and_wait(spin_work *work);

/* Gives up unless every thread goes through the whole loop. */
void spin_and_verify(spin_work *work);

/* Of rank 0, on the device and with its timeout. */
kpick_op *spinner_make_op(kpick_context *context, const char *name, kpick_policy policy);
void add_impl(kpick_op *op, const char *name, int (*run)(void *args, const kpick_launch *launch),
              void *user);

/* ---- timing.c. Load only ever adds time, so each figure is the least of many runs. ---- */

typedef struct {
    spin_work work;
    double sample_ns; /* by a live race's clock */
    double call_ns;   /* the same runs, by the wall clock around the call and a wait */
    uint32_t runs;
} spin_timing;

/* Races the entries' work, of which there are at least two, and fills in the rest. */
void time_spins(spin_timing *timings, size_t count, kpick_clock clock, uint32_t runs);

/* A run costs launch_ns, and iteration_ns for each iteration. */
typedef struct {
    double launch_ns, iteration_ns;
} spin_cost;

spin_cost calibrate_spin(kpick_clock clock);

#endif
