#include "cli/gpu/spinner.h"

static struct {
    kpick_device *device;
    gpu_kernel *kernel;
    gpu_buffer *out;
    kpick_context *context;
    kpick_op *unraced; /* runs the spin_work in its args */
    uint64_t timeout_ns;
} self;

spin_work spin_in_launches(double iterations)
{
    /* lavapipe ends a shader's loops without a word after about 65,535 iterations. */
    const kpick_device_info *info = kpick_device_describe(self.device);
    double longest = info->arch == KPICK_ARCH_VULKAN && info->is_software ? 60000 : INT32_MAX;
    double parts = fmax(1, ceil(iterations / longest));
    return (spin_work){self.kernel, (uint32_t)fmax(1, round(iterations / parts)), 1,
                       (uint32_t)parts};
}

spin_work spin_in_groups(double iterations)
{
    spin_work serial = spin_in_launches(iterations);
    return (spin_work){self.kernel, serial.iterations, serial.launches, 1};
}

int spin_launch(const spin_work *work, void *stream)
{
    const gpu_spin_parameters parameters = {gpu_buffer_address(self.out), work->iterations, 0};
    const uint32_t groups[] = {work->groups, 1, 1};
    int code = 0;
    for (uint32_t i = 0; code == 0 && i < work->launches; i++)
        code = gpu_launch(work->kernel, stream, groups, &parameters, sizeof parameters);
    return code;
}

int spin_impl_run(void *args, const kpick_launch *launch)
{
    return spin_launch(launch->user ? launch->user : args, launch->stream);
}

void spinner_wait(void)
{
    must(kpick_device_wait(self.device, NULL, self.timeout_ns));
}

void spin_and_wait(spin_work *work)
{
    must(kpick_call(self.unraced, NULL, work));
    spinner_wait();
}

void spin_and_verify(spin_work *work)
{
    uint32_t got[GPU_SPIN_THREADS] = {0};
    must(gpu_buffer_write(self.out, got, sizeof got));
    spin_and_wait(work);
    must(gpu_buffer_read(self.out, got, sizeof got));
    /* The whole loop is one step of the same form. */
    uint32_t factor = 1, offset = 0;
    for (uint32_t i = 0; i < work->iterations; i++) {
        factor *= 1664525U;
        offset = offset * 1664525U + 1013904223U;
    }
    for (uint32_t thread = 0; thread < GPU_SPIN_THREADS; thread++)
        if (got[thread] != thread * factor + offset)
            give_up_with(KPICK_ERROR_IMPL_FAILED,
                         "after %u iterations, thread %u of the spin kernel gave %u and not %u",
                         work->iterations, thread, got[thread], thread * factor + offset);
}

kpick_op *spinner_make_op(kpick_context *context, const char *name, kpick_policy policy)
{
    kpick_op *op = NULL;
    policy.struct_size = sizeof policy;
    policy.timeout_ns = self.timeout_ns;
    must(kpick_op_create(
        context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .device = self.device}, &op));
    must(kpick_op_set_policy(op, &policy));
    return op;
}

void add_impl(kpick_op *op, const char *name, int (*run)(void *args, const kpick_launch *launch),
              void *user)
{
    must(kpick_op_add(op,
                      &(kpick_impl_desc){sizeof(kpick_impl_desc), name, .run = run, .user = user}));
}

kpick_status spinner_open(kpick_device *device, uint64_t timeout_ns)
{
    self.device = device;
    self.timeout_ns = timeout_ns;
    kpick_status status = gpu_kernel_load(device, &gpu_spin_source, &self.kernel);
    if (status != KPICK_OK)
        return status;
    must(gpu_buffer_create(device, GPU_SPIN_THREADS * sizeof(uint32_t), &self.out));
    self.context = sealed_context();
    self.unraced = spinner_make_op(self.context, "spin", (kpick_policy){0});
    add_impl(self.unraced, "spin", spin_impl_run, NULL);
    spin_work first = spin_in_launches(100);
    spin_and_verify(&first);
    return KPICK_OK;
}

void spinner_close(void)
{
    kpick_context_destroy(self.context);
    gpu_buffer_free(self.out);
    gpu_kernel_free(self.kernel);
}
