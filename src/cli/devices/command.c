/* kpick devices */
#include "cli/base/workshop.h"

static const option_spec options[] = {JSON_OPTION, {0}};
static json_t *list;

static void print_device(const probed_device *device)
{
    if (device->status != EXIT_HOLDS) {
        bool absent = device->status == EXIT_ABSENT;
        print_line(absent ? COLOUR_NONE : COLOUR_BAD, "%-9s %s: %s", device->address,
                   absent ? "absent" : "cannot be opened", device->reason);
        return;
    }
    print_line(COLOUR_BOLD, "%-9s %s%s", device->is_cpu ? device->arch : device->address,
               device->name, device->is_software ? " (software)" : "");
    say("%9s identity  %s", "", device->identity);
    if (device->event_resolution_ns > 0)
        say("%9s clocks    events (resolution %s), wall", "", TIME(device->event_resolution_ns));
    else
        say("%9s clocks    wall", "");
}

static void list_device(const probed_device *device)
{
    list = list_with(list ? list : json_array(), probed_device_json(device));
}

static exit_status run_devices(char **operands)
{
    (void)operands;
    probe_all(wants_json ? list_device : print_device);
    if (wants_json && !interruption())
        print_json(list);
    return EXIT_HOLDS;
}

const command devices_command = {
    .name = "devices",
    .summary = "list each arch with its devices, or the reason that it is absent",
    .description = "Opens each device in turn, and shows its name, its clocks, and the identity\n"
                   "that the cache knows it by.\n",
    .examples = "  kpick devices\n"
                "  kpick devices --json\n",
    .details = "In the JSON, each has arch and available; and then either reason, or index, name,\n"
               "identity, software, clocks and event_resolution_ns.\n",
    .options = options,
    .run = run_devices,
};
