#include "cli/gpu_check/micro.h"

#include "cli/base/isolated.h"
#include "cli/gpu/timing.h"

kpick_status micro_open(micro_kernels *self, kpick_device *device)
{
    spin_cost cost = {0};
    isolated_step("calibrating the spin kernel");
    kpick_status status = spinner_open(&self->spin, device, 0);
    status = status ? status : calibrate_spin(&self->spin, KPICK_CLOCK_DEFAULT, &cost);
    self->unit_ns = kpick_device_describe(device)->is_software ? cost.launch_ns : 1000;
    self->iterations_in_unit = status ? 0 : self->unit_ns / cost.iteration_ns;
    return status;
}

spin_work micro_work(const micro_kernels *self, double units)
{
    return spin_in_launches(&self->spin, units * self->iterations_in_unit);
}
