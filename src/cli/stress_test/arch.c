#include "cli/stress_test/arch.h"

#include "cli/base/isolated.h"
#include "cli/stress_test/supervise.h"
#include "support/error.h"

static kpick_status calibrate(void *data)
{
    stress_settings *settings = data;
    bool by_wall = settings->clock == STRESS_CLOCK_WALL || settings->host_impl;
    kpick_device *device = NULL;
    spinner spin = {0};
    isolated_step("calibrating %s", settings->address);
    kpick_status status = kpick_device_open(settings->address, &device);
    status = status ? status : spinner_open(&spin, device, settings->timeout_ns / 2);
    status = status ? status
                    : calibrate_spin(&spin, by_wall ? KPICK_CLOCK_WALL : KPICK_CLOCK_DEFAULT,
                                     &settings->cost);
    spinner_close(&spin);
    kpick_device_close(device);
    return status;
}

static kpick_status prepare_gpu(stress_settings *settings, const probed_device *device)
{
    if (device->status != KPICK_OK)
        return error_set(device->status, "cannot open %s: %s", device->address, device->reason);
    if (settings->clock == STRESS_CLOCK_EVENTS && device->event_resolution_ns <= 0)
        return error_set(KPICK_ERROR_UNSUPPORTED, "%s has no device events; use --clock wall",
                         device->address);
    settings->address = device->address;
    if (settings->work.in_iterations)
        return KPICK_OK;
    return run_isolated(calibrate, settings, sizeof *settings, settings->timeout_ns);
}

void stress_device(const stress_settings *settings, const probed_device *device,
                   stress_outcome *outcome)
{
    *outcome = (stress_outcome){.arch = device->arch, .on_gpu = !is_cpu(device)};
    stress_settings own = *settings;
    if (!outcome->on_gpu) {
        supervise_stress(&own, own.trace_path ? &trace_rig : &cpu_rig, outcome);
    } else if (prepare_gpu(&own, device) == KPICK_OK) {
        outcome->cost = own.cost;
        supervise_stress(&own, &gpu_rig, outcome);
    } else {
        snprintf(outcome->failure, sizeof outcome->failure, "%s", kpick_last_error());
    }
}
