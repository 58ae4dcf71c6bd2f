#include "cli/base/workshop.h"

void read_arch(const option_spec *option, const char *text)
{
    kpick_arch arch = arch_in(text);
    const char *colon = strchr(text, ':');
    uint64_t index = 0;
    bool index_is_sound =
        !colon || (arch != KPICK_ARCH_CPU && strlen(colon) <= 10 && parse_count(colon + 1, &index));
    if ((arch < option->least || !index_is_sound) && !same(text, "auto") && !same(text, "all"))
        refuse("choose from %svulkan, cuda, hip, all, auto, or a GPU such as cuda:1",
               option->least == KPICK_ARCH_CPU ? "cpu, " : "");
    read_text(option, text);
}

static bool is_exclusive(kpick_device *device)
{
    enum { COMPUTE_MODE = 20, EXCLUSIVE_PROCESS = 3 };
    const kpick_device_info *info = kpick_device_describe(device);
    if (info->arch != KPICK_ARCH_CUDA)
        return false;
    int (*get_device)(int *, int) =
        (int (*)(int *, int))kpick_device_function(device, "cuDeviceGet");
    int (*get_attribute)(int *, int, int) =
        (int (*)(int *, int, int))kpick_device_function(device, "cuDeviceGetAttribute");
    int handle = 0, mode = 0;
    return get_device(&handle, (int)info->index) == 0 &&
           get_attribute(&mode, COMPUTE_MODE, handle) == 0 && mode == EXCLUSIVE_PROCESS;
}

static void open_and_describe(void *data)
{
    probed_device *self = data;
    kpick_device *device = NULL;
    /* Counted first, so that a device that fails does not hide the others. */
    if (arch_in(self->address) != KPICK_ARCH_DEFAULT)
        must(kpick_device_count(arch_in(self->address), &self->arch_devices));
    must(kpick_device_open(self->address, &device));
    const kpick_device_info *info = kpick_device_describe(device);
    self->arch = kpick_arch_name(info->arch);
    self->index = info->index;
    self->event_resolution_ns = info->event_resolution_ns;
    self->is_cpu = info->arch == KPICK_ARCH_CPU;
    self->is_software = info->is_software;
    self->is_exclusive = is_exclusive(device);
    COPY(self->address, TEXT("%s:%" PRIu32, self->arch, info->index));
    COPY(self->name, info->name);
    COPY(self->identity, info->identity);
    kpick_device_close(device);
}

probed_device probe_device(const char *address)
{
    probed_device found = {.arch = arch_in(address) ? kpick_arch_name(arch_in(address)) : "auto"};
    COPY(found.address, address);
    if (same(address, "cpu")) {
        open_and_describe(&found);
        return found;
    }
    job_end end = run_isolated(open_and_describe, &found, sizeof found, 30 * SECOND_NS, NULL);
    found.status = end.status;
    COPY(found.reason, end.failure);
    return found;
}

size_t probe_archs(const char *choice, kpick_arch first, probed_device out[ARCH_COUNT])
{
    size_t count = 0;
    if (!same(choice, "all"))
        out[count++] = probe_device(choice);
    for (kpick_arch arch = first; same(choice, "all") && arch <= KPICK_ARCH_HIP && !interruption();
         arch++)
        out[count++] = probe_device(kpick_arch_name(arch));
    return count;
}

void probe_all(void (*visit)(const probed_device *device))
{
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP; arch++) {
        for (size_t index = 0, count = 1; index < count && !interruption(); index++) {
            const char *name = kpick_arch_name(arch);
            probed_device device = probe_device(index ? TEXT("%s:%zu", name, index) : name);
            count = index ? count : device.arch_devices;
            if (!interruption())
                visit(&device);
        }
    }
}

json_t *probed_device_json(const probed_device *device)
{
    if (device->status != EXIT_HOLDS)
        return json_pack("{s:s, s:b, s:o}", "arch", device->arch, "available", false, "reason",
                         json_from_text(device->reason));
    bool has_events = device->event_resolution_ns > 0;
    return json_pack("{s:s, s:b, s:I, s:o, s:o, s:b, s:[s*, s], s:o}", "arch", device->arch,
                     "available", true, "index", (json_int_t)device->index, "name",
                     json_from_text(device->name), "identity", json_from_text(device->identity),
                     "software", device->is_software, "clocks", has_events ? "events" : NULL,
                     "wall", "event_resolution_ns",
                     has_events ? json_real(device->event_resolution_ns) : json_null());
}
