#include "cli/gpu_check/checks.h"

struct bench bench;
const char *const result_names[] = {"skipped", "passed", "failed"};
static gpu_buffer *buffers[4];
static size_t buffer_count;
static const application *opened;
static double iterations_in_unit;

void bench_open(const char *address)
{
    worker_step("opening %s", address);
    must(kpick_device_open(address, &bench.device));
    bench.info = kpick_device_describe(bench.device);
    bench.context = sealed_context();
}

void bench_close(void)
{
    if (opened)
        opened->close();
    kpick_context_destroy(bench.context);
    while (buffer_count > 0)
        gpu_buffer_free(buffers[--buffer_count]);
    spinner_close();
    kpick_device_close(bench.device);
}

gpu_buffer *bench_buffer(size_t bytes)
{
    kpick_status status = gpu_buffer_create(bench.device, bytes, &buffers[buffer_count]);
    if (status == KPICK_ERROR_NO_MEMORY && bytes > 1 << 20)
        return NULL;
    must(status);
    return buffers[buffer_count++];
}

void bench_load_spinner(void)
{
    worker_step("loading the spin kernel");
    must(spinner_open(bench.device, 0));
}

void bench_calibrate(void)
{
    bench_load_spinner();
    worker_step("calibrating the spin kernel");
    spin_cost cost = calibrate_spin(KPICK_CLOCK_DEFAULT);
    bench.unit_ns = bench.info->is_software ? cost.launch_ns : 1000;
    iterations_in_unit = bench.unit_ns / cost.iteration_ns;
}

spin_work spin_of_units(double units)
{
    return spin_in_launches(units * iterations_in_unit);
}

void add_finding(check_result result, const char *subject, const named_figure *figures,
                 const char *format, ...)
{
    char message[TEXT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    json_t *finding = json_pack("{so ss so}", "subject", json_from_text(subject), "result",
                                result_names[result], "message", json_from_text(message));
    for (; figures && figures->name; figures++)
        json_object_set_new(finding, figures->name,
                            isfinite(figures->value) ? json_real(figures->value) : json_null());
    if (own_state->is_worker)
        worker_send(finding);
    else
        json_array_append_new(bench.findings, finding);
}

kpick_function driver_function(const char *name)
{
    kpick_function function = kpick_device_function(bench.device, name);
    if (!function)
        give_up_with(KPICK_ERROR_DRIVER, "the driver has no %s", name);
    return function;
}

void must_drive(const char *name, int code)
{
    if (code != 0)
        give_up_with(KPICK_ERROR_DRIVER, "%s gave %d", name, code);
}

const application *bench_application(void)
{
    opened = bench.info->arch == KPICK_ARCH_VULKAN ? NULL : &stream_application;
#ifdef WITH_VULKAN_HEADERS
    opened = opened ? opened : &vulkan_application;
#endif
    if (!opened)
        give_up_with(KPICK_ERROR_ABSENT, "this build cannot call vulkan itself");
    opened->open();
    return opened;
}
