#include "cli/gpu/spinner.h"

#include <inttypes.h>
#include <math.h>

#include "cli/base/context.h"
#include "support/error.h"

/* lavapipe ends a shader's loops without a word after about 65,535 iterations. */
enum { SOFTWARE_VULKAN_LOOP = 60000, FIRST_RUN_ITERATIONS = 100 };

static uint32_t count_parts(const spinner *self, double iterations)
{
    const kpick_device_info *info = kpick_device_describe(self->device);
    bool capped = info->arch == KPICK_ARCH_VULKAN && info->is_software;
    return (uint32_t)fmax(1, ceil(iterations / (capped ? SOFTWARE_VULKAN_LOOP : INT32_MAX)));
}

spin_work spin_in_launches(const spinner *self, double iterations)
{
    uint32_t parts = count_parts(self, iterations);
    return (spin_work){self, (uint32_t)fmax(1, round(iterations / parts)), 1, parts};
}

spin_work spin_in_groups(const spinner *self, double iterations)
{
    spin_work serial = spin_in_launches(self, iterations);
    return (spin_work){self, serial.iterations, serial.launches, 1};
}

int spin_launch(const spin_work *work, void *stream)
{
    const gpu_spin_parameters parameters = {gpu_buffer_address(work->on->out), work->iterations, 0};
    const uint32_t groups[] = {work->groups, 1, 1};
    int code = 0;
    for (uint32_t i = 0; code == 0 && i < work->launches; i++)
        code = gpu_launch(work->on->kernel, stream, groups, &parameters, sizeof parameters);
    return code;
}

int spin_impl_run(void *args, const kpick_launch *launch)
{
    (void)args;
    return spin_launch(launch->user, launch->stream);
}

static int run_args(void *args, const kpick_launch *launch)
{
    return spin_launch(args, launch->stream);
}

kpick_status spin_and_wait(spin_work *work)
{
    kpick_status status = kpick_call(work->on->unraced, NULL, work);
    return status ? status : kpick_device_wait(work->on->device, NULL, work->on->timeout_ns);
}

kpick_status spin_and_verify(spin_work *work)
{
    uint32_t got[GPU_SPIN_THREADS] = {0};
    kpick_status status = gpu_buffer_write(work->on->out, got, sizeof got);
    status = status ? status : spin_and_wait(work);
    status = status ? status : gpu_buffer_read(work->on->out, got, sizeof got);
    if (status != KPICK_OK)
        return status;

    /* The whole loop is one step of the same form. */
    uint32_t factor = 1, offset = 0;
    for (uint32_t i = 0; i < work->iterations; i++) {
        factor *= 1664525U;
        offset = offset * 1664525U + 1013904223U;
    }
    for (uint32_t thread = 0; thread < GPU_SPIN_THREADS; thread++)
        if (got[thread] != thread * factor + offset)
            return error_set(KPICK_ERROR_IMPL_FAILED,
                             "after %" PRIu32 " iterations, thread %" PRIu32
                             " of the spin kernel gave %" PRIu32 " and not %" PRIu32,
                             work->iterations, thread, got[thread], thread * factor + offset);
    return KPICK_OK;
}

kpick_status spinner_make_op(const spinner *self, kpick_context *context, const char *name,
                             const kpick_policy *policy, kpick_op **op)
{
    const kpick_op_desc desc = {.struct_size = sizeof desc, .name = name, .device = self->device};
    kpick_policy timed = policy ? *policy : (kpick_policy){0};
    timed.struct_size = sizeof timed;
    timed.timeout_ns = self->timeout_ns;
    kpick_status status = kpick_op_create(context, &desc, op);
    return status ? status : kpick_op_set_policy(*op, &timed);
}

kpick_status spinner_open(spinner *self, kpick_device *device, uint64_t timeout_ns)
{
    *self = (spinner){.device = device, .timeout_ns = timeout_ns};
    const kpick_context_options options = sealed_context_options();
    const kpick_impl_desc impl = {.struct_size = sizeof impl, .name = "spin", .run = run_args};
    spin_work first = spin_in_launches(self, FIRST_RUN_ITERATIONS);

    kpick_status status = gpu_kernel_load(device, &gpu_spin_source, &self->kernel);
    status = status ? status
                    : gpu_buffer_create(device, GPU_SPIN_THREADS * sizeof(uint32_t), &self->out);
    status = status ? status : kpick_context_create(&options, &self->context);
    status = status ? status : spinner_make_op(self, self->context, "spin", NULL, &self->unraced);
    status = status ? status : kpick_op_add(self->unraced, &impl);
    return status ? status : spin_and_verify(&first);
}

void spinner_close(spinner *self)
{
    kpick_context_destroy(self->context);
    gpu_buffer_free(self->out);
    gpu_kernel_free(self->kernel);
}
