#include "cli/base/probe.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/children.h"
#include "cli/base/isolated.h"
#include "cli/base/output.h"
#include "support/error.h"

enum { MAX_INDEX_DIGITS = 9 };
static const uint64_t PROBE_TIMEOUT_NS = 30 * SECOND_NS;

/* KPICK_ARCH_DEFAULT for none. */
static kpick_arch arch_in(const char *address)
{
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(address, ":"), address);
    return arch_named(name);
}

kpick_status read_arch(const option_spec *option, const char *text, void *field)
{
    kpick_arch arch = arch_in(text);
    const char *colon = strchr(text, ':');
    uint64_t index = 0;
    bool index_is_sound =
        !colon || (arch != KPICK_ARCH_CPU && strlen(colon + 1) <= MAX_INDEX_DIGITS &&
                   parse_count(colon + 1, &index));
    if ((arch >= option->least && index_is_sound) || strcmp(text, "auto") == 0 ||
        strcmp(text, "all") == 0)
        return read_text(option, text, field);

    word_list known = {0};
    for (arch = (kpick_arch)option->least; arch <= KPICK_ARCH_HIP; arch++)
        word_list_add(&known, kpick_arch_name(arch));
    return error_set(KPICK_ERROR_INVALID, "choose from %s, all, auto, or a GPU such as cuda:1",
                     known.text);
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

static kpick_status open_and_describe(void *data)
{
    probed_device *self = data;
    kpick_device *device = NULL;
    kpick_arch arch = arch_in(self->address);
    /* Counted first, so that a device that fails does not hide the others. */
    kpick_status status =
        arch == KPICK_ARCH_DEFAULT ? KPICK_OK : kpick_device_count(arch, &self->arch_devices);
    status = status ? status : kpick_device_open(self->address, &device);
    if (status != KPICK_OK)
        return status;
    const kpick_device_info *info = kpick_device_describe(device);
    self->arch = kpick_arch_name(info->arch);
    self->index = info->index;
    self->event_resolution_ns = info->event_resolution_ns;
    self->is_software = info->is_software;
    self->is_exclusive = is_exclusive(device);
    snprintf(self->address, sizeof self->address, "%s:%" PRIu32, self->arch, info->index);
    snprintf(self->name, sizeof self->name, "%s", info->name);
    snprintf(self->identity, sizeof self->identity, "%s", info->identity);
    kpick_device_close(device);
    return KPICK_OK;
}

void probe_device(const char *address, probed_device *out)
{
    kpick_arch arch = arch_in(address);
    *out = (probed_device){.arch = arch == KPICK_ARCH_DEFAULT ? "auto" : kpick_arch_name(arch)};
    snprintf(out->address, sizeof out->address, "%s", address);
    out->status = is_cpu(out) ? open_and_describe(out)
                              : run_isolated(open_and_describe, out, sizeof *out, PROBE_TIMEOUT_NS);
    if (out->status != KPICK_OK)
        snprintf(out->reason, sizeof out->reason, "%s", kpick_last_error());
}

size_t probe_archs(const char *choice, kpick_arch first, probed_device out[ARCH_COUNT])
{
    if (strcmp(choice, "all") != 0) {
        probe_device(choice, out);
        return 1;
    }
    size_t count = 0;
    for (kpick_arch arch = first; arch <= KPICK_ARCH_HIP && !interruption(); arch++)
        probe_device(kpick_arch_name(arch), &out[count++]);
    return count;
}

bool is_cpu(const probed_device *device)
{
    return arch_in(device->address) == KPICK_ARCH_CPU;
}

json_t *probed_device_json(const probed_device *device)
{
    if (device->status != KPICK_OK)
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
