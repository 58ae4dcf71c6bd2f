/* kpick devices */
#include "cli/base/children.h"
#include "cli/base/output.h"
#include "cli/base/probe.h"
#include "cli/commands.h"
#include "support/text.h"

typedef struct {
    bool json;
} devices_settings;

static const option_spec options[] = {
    {"--json", NULL, "print the list as JSON", .offset = offsetof(devices_settings, json)},
    {0},
};

static void print_device(const probed_device *device)
{
    if (device->status != KPICK_OK) {
        bool absent = device->status == KPICK_ERROR_ABSENT;
        print_line(absent ? COLOUR_NONE : COLOUR_BAD, "%-9s %s: %s", device->address,
                   absent ? "absent" : "cannot be opened", device->reason);
        return;
    }
    print_line(COLOUR_BOLD, "%-9s %s%s", is_cpu(device) ? device->arch : device->address,
               device->name, device->is_software ? " (software)" : "");
    print_line(COLOUR_NONE, "%9s identity  %s", "", device->identity);
    if (device->event_resolution_ns > 0)
        print_line(COLOUR_NONE, "%9s clocks    events (resolution %s), wall", "",
                   duration_text(device->event_resolution_ns).text);
    else
        print_line(COLOUR_NONE, "%9s clocks    wall", "");
}

static void list_arch(kpick_arch arch, const devices_settings *settings, json_t **list)
{
    probed_device device;
    probe_device(kpick_arch_name(arch), &device);
    for (size_t next = 1, count = device.arch_devices; !interruption(); next++) {
        if (settings->json)
            json_list_add(list, probed_device_json(&device));
        else
            print_device(&device);
        if (next >= count)
            return;
        char address[sizeof device.address];
        snprintf(address, sizeof address, "%s:%zu", kpick_arch_name(arch), next);
        probe_device(address, &device);
    }
}

static exit_status run_devices(char **arguments)
{
    devices_settings settings = {0};
    if (!command_read_options(&devices_command, arguments, &settings))
        return EXIT_USAGE;
    json_t *list = json_array();
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP && !interruption(); arch++)
        list_arch(arch, &settings, &list);
    if (settings.json && !interruption())
        print_json(json_incref(list));
    json_decref(list);
    return EXIT_HOLDS;
}

const command devices_command = {
    .name = "devices",
    .summary = "list each arch with its devices, or the reason that it is absent",
    .description = "Opens each device in turn, and shows its name, its clocks, and the identity\n"
                   "that the cache knows it by.\n",
    .examples = "  kpick devices\n"
                "  kpick devices --json\n",
    .options = options,
    .run = run_devices,
};
