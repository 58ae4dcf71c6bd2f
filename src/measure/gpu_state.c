#include "measure/gpu_state.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "support/library.h"
#include "support/system_file.h"

enum { NVML_OK = 0, NVML_CLOCK_SM = 1, NVML_TEMPERATURE_GPU = 0 };
enum {
    NVML_POWER_CAP = 0x4,
    NVML_HARDWARE_SLOWDOWN = 0x8,
    NVML_SOFTWARE_THERMAL = 0x20,
    NVML_HARDWARE_THERMAL = 0x40,
    NVML_POWER_BRAKE = 0x80,
};

typedef int nvml_finder(const char *bus_id, void **device);
typedef int nvml_sensor(void *device, int which, unsigned *value);
typedef int nvml_meter(void *device, unsigned *value);
typedef int nvml_reasons(void *device, unsigned long long *reasons);

/* Any but `find` may be NULL where that is not. */
static struct {
    nvml_finder *find;
    nvml_sensor *clock, *max_clock, *temperature;
    nvml_meter *milliwatts;
    nvml_reasons *reasons;
} nvml;

static void open_nvml(void)
{
    char reason[256];
    void *library =
        library_open((const char *const[]){"libnvidia-ml.so.1", NULL}, reason, sizeof reason);
    int (*init)(void) = library ? (int (*)(void))library_function(library, "nvmlInit_v2") : NULL;
    if (!init || init() != NVML_OK)
        return;
    nvml.find = (nvml_finder *)library_function(library, "nvmlDeviceGetHandleByPciBusId_v2");
    nvml.clock = (nvml_sensor *)library_function(library, "nvmlDeviceGetClockInfo");
    nvml.max_clock = (nvml_sensor *)library_function(library, "nvmlDeviceGetMaxClockInfo");
    nvml.temperature = (nvml_sensor *)library_function(library, "nvmlDeviceGetTemperature");
    nvml.milliwatts = (nvml_meter *)library_function(library, "nvmlDeviceGetPowerUsage");
    kpick_function renamed = library_function(library, "nvmlDeviceGetCurrentClocksEventReasons");
    nvml.reasons =
        (nvml_reasons *)(renamed ? renamed
                                 : library_function(library,
                                                    "nvmlDeviceGetCurrentClocksThrottleReasons"));
}

static double read_sensor(nvml_sensor *sensor, void *device, int which)
{
    unsigned value = 0;
    return sensor && sensor(device, which, &value) == NVML_OK ? value : KPICK_UNKNOWN;
}

static gpu_state gpu_state_from_nvml(const char *bus_id)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_nvml);
    gpu_state state = GPU_STATE_UNKNOWN;
    void *device = NULL;
    if (!nvml.find || nvml.find(bus_id, &device) != NVML_OK)
        return state;
    state.clock_mhz = read_sensor(nvml.clock, device, NVML_CLOCK_SM);
    state.max_clock_mhz = read_sensor(nvml.max_clock, device, NVML_CLOCK_SM);
    state.temperature_c = read_sensor(nvml.temperature, device, NVML_TEMPERATURE_GPU);
    unsigned milliwatts = 0;
    if (nvml.milliwatts && nvml.milliwatts(device, &milliwatts) == NVML_OK)
        state.power_w = milliwatts / 1e3;
    unsigned long long reasons = 0;
    if (nvml.reasons && nvml.reasons(device, &reasons) == NVML_OK)
        state.throttle =
            GPU_THROTTLE_KNOWN |
            (reasons & (NVML_POWER_CAP | NVML_POWER_BRAKE) ? GPU_THROTTLE_POWER : 0U) |
            (reasons & (NVML_SOFTWARE_THERMAL | NVML_HARDWARE_THERMAL) ? GPU_THROTTLE_HEAT : 0U) |
            (reasons & NVML_HARDWARE_SLOWDOWN ? GPU_THROTTLE_HARDWARE : 0U);
    return state;
}

static double read_scaled(const char *folder, const char *name, double per_unit)
{
    char text[32];
    read_system_file(text, sizeof text, "%s/%s", folder, name);
    double value = leading_number(text);
    return value < 0 ? KPICK_UNKNOWN : value / per_unit;
}

/* Each line is a level, as in "1: 2100Mhz *". */
static double highest_level_mhz(const char *folder)
{
    char text[1024];
    read_system_file(text, sizeof text, "%s/pp_dpm_sclk", folder);
    double highest = KPICK_UNKNOWN;
    for (const char *at = text; (at = strstr(at, ": ")); at++)
        highest = fmax(highest, leading_number(at + 2));
    return highest;
}

static bool find_sensors(const char *device, char *sensors, size_t size)
{
    snprintf(sensors, size, "%s/hwmon", device);
    DIR *folder = opendir(sensors);
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && strncmp(entry->d_name, "hwmon", 5) != 0)
        continue;
    if (entry)
        snprintf(sensors, size, "%s/hwmon/%s", device, entry->d_name);
    bool found = entry != NULL;
    if (folder)
        closedir(folder);
    return found;
}

gpu_state gpu_state_from_sysfs(const char *root, const char *bus_id)
{
    char address[32] = "", device[600], sensors[900];
    for (size_t i = 0; bus_id[i] && i + 1 < sizeof address; i++)
        address[i] = (char)tolower((unsigned char)bus_id[i]);
    snprintf(device, sizeof device, "%s/sys/bus/pci/devices/%s", root, address);
    gpu_state state = GPU_STATE_UNKNOWN;
    state.max_clock_mhz = highest_level_mhz(device);
    if (!find_sensors(device, sensors, sizeof sensors))
        return state;

    state.clock_mhz = read_scaled(sensors, "freq1_input", 1e6);
    /* Some models have only the second of each. */
    state.power_w = read_scaled(sensors, "power1_average", 1e6);
    if (state.power_w < 0)
        state.power_w = read_scaled(sensors, "power1_input", 1e6);
    bool has_edge = read_scaled(sensors, "temp1_input", 1e3) >= 0;
    state.temperature_c = read_scaled(sensors, has_edge ? "temp1_input" : "temp2_input", 1e3);
    double critical_c = read_scaled(sensors, has_edge ? "temp1_crit" : "temp2_crit", 1e3);
    double cap_w = read_scaled(sensors, "power1_cap", 1e6);
    if (cap_w > 0 && state.power_w >= 0.98 * cap_w)
        state.throttle |= GPU_THROTTLE_KNOWN | GPU_THROTTLE_POWER;
    if (critical_c > 0 && state.temperature_c >= critical_c)
        state.throttle |= GPU_THROTTLE_KNOWN | GPU_THROTTLE_HEAT;
    return state;
}

gpu_state gpu_state_of(kpick_device *device)
{
    const kpick_device_info *info = kpick_device_describe(device);
    if (!info || (info->arch != KPICK_ARCH_CUDA && info->arch != KPICK_ARCH_HIP))
        return GPU_STATE_UNKNOWN;
    /* The management interfaces number devices in their own way, so they go by address. */
    bool is_cuda = info->arch == KPICK_ARCH_CUDA;
    int (*get)(int *, int) = (int (*)(int *, int))kpick_device_function(
        device, is_cuda ? "cuDeviceGet" : "hipDeviceGet");
    int (*locate)(char *, int, int) = (int (*)(char *, int, int))kpick_device_function(
        device, is_cuda ? "cuDeviceGetPCIBusId" : "hipDeviceGetPCIBusId");
    char bus_id[32] = "";
    int handle = 0;
    if (!get || !locate || get(&handle, (int)info->index) != 0 ||
        locate(bus_id, sizeof bus_id - 1, handle) != 0)
        return GPU_STATE_UNKNOWN;
    return is_cuda ? gpu_state_from_nvml(bus_id) : gpu_state_from_sysfs("", bus_id);
}
