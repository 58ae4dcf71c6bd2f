/* The kernel of adjustable cost, loaded on a device. */
#ifndef KPICK_CLI_GPU_SPINNER_H
#define KPICK_CLI_GPU_SPINNER_H

#include "gpu/gpu.h"

typedef struct {
    kpick_device *device; /* stays the caller's */
    gpu_kernel *kernel;
    gpu_buffer *out;
    kpick_context *context;
    kpick_op *unraced; /* runs the spin_work in its args */
    uint64_t timeout_ns;
} spinner;

/* What an impl does: so many launches of so many workgroups, of a loop of this length. */
typedef struct {
    const spinner *on;
    uint32_t iterations, groups, launches;
} spin_work;

/* Loads the kernel, and checks a first run, so that none of the later ones compiles it. A timeout
 * of 0 is kpick's default. Call spinner_close whatever the status. */
kpick_status spinner_open(spinner *self, kpick_device *device, uint64_t timeout_ns);
void spinner_close(spinner *self);

/* One launch of one workgroup, unless the loop is longer than the device allows. Its parts then
 * run one after another, so that the time stays in proportion; or as workgroups of one launch. */
spin_work spin_in_launches(const spinner *self, double iterations);
spin_work spin_in_groups(const spinner *self, double iterations);

/* Queues the work with no part taken by kpick, and gives the driver's code. */
int spin_launch(const spin_work *work, void *stream);

/* An impl's run, whose user pointer is a spin_work. */
int spin_impl_run(void *args, const kpick_launch *launch);

kpick_status spin_and_wait(spin_work *work);

/* Runs the work, and fails unless every thread went through the whole loop. */
kpick_status spin_and_verify(spin_work *work);

/* Makes an op of rank 0, and no impls, on the device and with its timeout. `policy` may be NULL. */
kpick_status spinner_make_op(const spinner *self, kpick_context *context, const char *name,
                             const kpick_policy *policy, kpick_op **op);

#endif
