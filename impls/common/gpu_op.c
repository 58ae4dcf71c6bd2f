#include "common/gpu_op.h"

#include <stdlib.h>

#define MAX_GRID_SIDE 65535 /* what every arch allows in each dimension */
/* lavapipe silently leaves every loop once a thread has made 65,535 loop tests in all. */
#define MAX_SOFTWARE_LOOP_TESTS 65000

typedef struct {
    const gpu_impl *impl;
    gpu_kernel *kernel;
    size_t rank;
    uint64_t max_loop_tests;
} loaded_impl;

static bool supports(const int64_t *shape, void *user)
{
    const loaded_impl *loaded = user;
    /* Let through, so that the check of the arguments names the fault as it does on the CPU. */
    for (size_t i = 0; i < loaded->rank; i++)
        if (shape[i] < 0)
            return true;
    for (size_t i = 0; i < loaded->rank; i++)
        if (shape[i] > INT32_MAX)
            return false;
    gpu_work work = loaded->impl->work(&loaded->impl->source, shape);
    return work.groups == 0 ||
           (work.groups <= INT32_MAX && work.loop_tests <= loaded->max_loop_tests);
}

int gpu_op_launch(const kpick_launch *launch, const void *parameters, size_t size)
{
    const loaded_impl *loaded = launch->user;
    uint32_t groups = (uint32_t)loaded->impl->work(&loaded->impl->source, launch->shape).groups;
    if (groups == 0)
        return 0;
    uint32_t rows = (groups + MAX_GRID_SIDE - 1) / MAX_GRID_SIDE;
    uint32_t grid[3] = {(groups + rows - 1) / rows, rows, 1};
    return gpu_launch(loaded->kernel, launch->stream, grid, parameters, size);
}

static void unload_impl(void *user)
{
    loaded_impl *loaded = user;
    gpu_kernel_free(loaded->kernel);
    free(loaded);
}

static kpick_status add_impl(kpick_op *to, kpick_device *device, const gpu_op *op,
                             const gpu_impl *impl)
{
    loaded_impl *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return kpick_set_error(KPICK_ERROR_NO_MEMORY, "out of memory while adding an impl");
    const kpick_device_info *info = kpick_device_describe(device);
    bool caps_loops = info->arch == KPICK_ARCH_VULKAN && info->is_software;
    *loaded =
        (loaded_impl){impl, NULL, op->rank, caps_loops ? MAX_SOFTWARE_LOOP_TESTS : UINT64_MAX};

    kpick_status status = gpu_kernel_load(device, &impl->source, &loaded->kernel);
    kpick_impl_desc desc = {
        .struct_size = sizeof desc,
        .name = impl->name,
        .version = impl->version,
        .run = op->run,
        .supports = supports,
        .user = loaded,
        .destroy = unload_impl,
        .flags = impl->is_default ? KPICK_IMPL_DEFAULT : 0,
    };
    if (status == KPICK_OK)
        status = kpick_op_add(to, &desc);
    if (status != KPICK_OK)
        unload_impl(loaded);
    return status == KPICK_ERROR_LIMIT ? KPICK_OK : status;
}

kpick_status gpu_op_create(kpick_context *context, kpick_device *device, const gpu_op *op,
                           kpick_op **out)
{
    if (!device || kpick_device_describe(device)->arch == KPICK_ARCH_CPU)
        return op->create_on_cpu(context, out);
    kpick_op_desc desc = {
        .struct_size = sizeof desc,
        .name = op->name,
        .rank = op->rank,
        .device = device,
        .shape_names = op->shape_names,
    };
    kpick_status status = kpick_op_create(context, &desc, out);
    if (status != KPICK_OK)
        return status;
    for (const gpu_impl *impl = op->impls; impl->name && status == KPICK_OK; impl++)
        status = add_impl(*out, device, op, impl);
    if (status != KPICK_OK) {
        kpick_op_destroy(*out);
        *out = NULL;
    }
    return status;
}
