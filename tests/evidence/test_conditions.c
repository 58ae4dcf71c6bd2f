/* Reading the machine's state, from made-up trees and a simulated NVML. */
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cache/scratch.h"
#include "device/device.h"
#include "measure/gpu_state.h"
#include "measure/host.h"
#include "measure/monitor.h"
#include "measure/validity.h"
#include "support/cgroup.h"

static void *nvml;

static void plant(const char *path, const char *text)
{
    char folder[256];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

TEST(the_tightest_quota_at_any_level_counts)
{
    assert_int_equal(cgroup_quota_cpus("."), INT_MAX);
    plant("./proc/self/cgroup", "0::/pod/box\n");
    plant("./sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    assert_int_equal(cgroup_quota_cpus("."), INT_MAX);
    plant("./sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    plant("./sys/fs/cgroup/cpu.max", "800000 100000\n");
    assert_int_equal(cgroup_quota_cpus("."), 3);
    plant("./proc/self/cgroup", "4:cpu,cpuacct:/\n0::/pod/box\n");
    plant("./sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    plant("./sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cgroup_quota_cpus("."), INT_MAX);
    plant("./sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(cgroup_quota_cpus("."), 1);
}

TEST(what_cannot_be_read_is_unknown)
{
    char governor[MAX_GOVERNOR] = "stale";
    host_governor(".", 0, governor);
    assert_string_equal(governor, "");
    assert_true(host_load(".") == KPICK_UNKNOWN);
    assert_true(host_throttled_ns(".") == KPICK_UNKNOWN);
    plant("proc/self/cgroup", "0::/a\n");
    plant("sys/fs/cgroup/a/cpu.stat", "usage_usec 5\n");
    plant("proc/loadavg", "high\n");
    assert_true(host_throttled_ns(".") == KPICK_UNKNOWN);
    assert_true(host_load(".") == KPICK_UNKNOWN);
    gpu_state gpu = gpu_state_from_sysfs(".", "0000:03:00.0");
    assert_true(gpu.clock_mhz < 0 && gpu.max_clock_mhz < 0 && gpu.power_w < 0 && !gpu.throttle);
}

TEST(load_and_governor_are_read)
{
    char governor[MAX_GOVERNOR];
    plant("proc/loadavg", "12.50 3.00 1.00 2/345 678\n");
    plant("sys/devices/system/cpu/cpu3/cpufreq/scaling_governor", "powersave\n");
    host_governor(".", 3, governor);
    assert_string_equal(governor, "powersave");
    assert_true(host_load(".") == 12.5);
}

TEST(the_largest_cache_is_that_of_any_cpu)
{
    assert_true(host_largest_cache_bytes(".", 3) == KPICK_UNKNOWN);
    plant("sys/devices/system/cpu/cpu0/cache/index0/size", "32K\n");
    plant("sys/devices/system/cpu/cpu0/cache/index1/size", "32768K\n");
    plant("sys/devices/system/cpu/cpu2/cache/index0/size", "98304K\n");
    assert_true(host_largest_cache_bytes(".", 2) == 32 << 20);
    assert_true(host_largest_cache_bytes(".", 3) == 96 << 20);
}

TEST(throttling_adds_up_over_a_v2_cgroup_and_its_parents)
{
    plant("proc/self/cgroup", "0::/pod/app\n");
    plant("sys/fs/cgroup/pod/app/cpu.stat", "usage_usec 9\nnr_throttled 2\nthrottled_usec 30\n");
    plant("sys/fs/cgroup/pod/cpu.stat", "throttled_usec 400\n");
    plant("sys/fs/cgroup/cpu.stat", "usage_usec 9\n");
    assert_true(host_throttled_ns(".") == 430000);
}

TEST(a_v1_container_sees_its_cgroup_at_the_top_of_the_mount)
{
    plant("proc/self/cgroup", "5:cpuset:/x\n3:cpu,cpuacct:/docker/abc\n0::/\n");
    plant("sys/fs/cgroup/cpu/cpu.stat", "nr_periods 4\nnr_throttled 1\nthrottled_time 777\n");
    assert_true(host_throttled_ns(".") == 777);
    plant("proc/self/cgroup", "3:cpuacct,cpu:/\n");
    assert_true(host_throttled_ns(".") == 777);
}

#define AMD "sys/bus/pci/devices/0000:c1:00.0/"

TEST(an_amd_gpu_is_read_from_sysfs)
{
    plant(AMD "pp_dpm_sclk", "0: 500Mhz\n1: 2100Mhz\n2: 1700Mhz *\n");
    plant(AMD "hwmon/hwmon4/freq1_input", "1700000000\n");
    plant(AMD "hwmon/hwmon4/temp2_input", "71500\n");
    plant(AMD "hwmon/hwmon4/temp2_crit", "100000\n");
    plant(AMD "hwmon/hwmon4/power1_input", "300000000\n");
    plant(AMD "hwmon/hwmon4/power1_cap", "750000000\n");
    gpu_state gpu = gpu_state_from_sysfs(".", "0000:C1:00.0");
    assert_true(gpu.clock_mhz == 1700 && gpu.max_clock_mhz == 2100);
    assert_true(gpu.temperature_c == 71.5 && gpu.power_w == 300);
    assert_int_equal(gpu.throttle, 0);
    plant(AMD "hwmon/hwmon4/power1_average", "749000000\n");
    assert_int_equal(gpu_state_from_sysfs(".", "0000:c1:00.0").throttle,
                     GPU_THROTTLE_KNOWN | GPU_THROTTLE_POWER);
}

static int get_device(int *handle, int index)
{
    *handle = 40 + index;
    return 0;
}

static int get_bus_id(char *text, int size, int handle)
{
    snprintf(text, (size_t)size, handle == 41 ? "0000:C1:00.0" : "0000:01:00.0");
    return 0;
}

static kpick_function driver_function(kpick_device *device, const char *name)
{
    (void)device;
    return strcmp(name, "cuDeviceGet") == 0           ? (kpick_function)get_device
           : strcmp(name, "cuDeviceGetPCIBusId") == 0 ? (kpick_function)get_bus_id
                                                      : NULL;
}

static const assessment *assess_gpu(uint32_t index, unsigned long long reasons)
{
    static const device_table table = {.function = driver_function};
    static assessment result;
    kpick_device device = {.table = &table, .info = {.arch = KPICK_ARCH_CUDA, .index = index}};
    *(unsigned long long *)dlsym(nvml, "simulated_reasons") = reasons;
    race_conditions seen = {.gpu = gpu_state_of(&device)};
    assessment_start(&result, &seen);
    assessment_warn(&result);
    return &result;
}

TEST(a_cuda_device_is_found_in_nvml_by_its_address)
{
    assert_non_null(nvml);
    const unsigned long long idle = 0x1, power_cap = 0x4, hardware_thermal = 0x40;
    const assessment *found = assess_gpu(1, idle);
    assert_true(found->validity.gpu_clock_mhz == 1410 && found->validity.gpu_max_clock_mhz == 1980);
    assert_true(found->validity.gpu_temperature_c == 83);
    assert_true(found->validity.gpu_power_w == KPICK_UNKNOWN);
    assert_string_equal(found->validity.gpu_throttle, "");
    assert_int_equal(found->warning_count, 0);

    *(unsigned *)dlsym(nvml, "simulated_milliwatts") = 698500;
    found = assess_gpu(1, power_cap | hardware_thermal);
    assert_true(found->validity.gpu_power_w == 698.5);
    assert_string_equal(found->warnings[0].text,
                        "the GPU's clock was held down: power limit, heat");

    found = assess_gpu(0, power_cap);
    assert_true(found->validity.gpu_clock_mhz == KPICK_UNKNOWN);
    assert_null(found->validity.gpu_throttle);
}

TEST(each_bad_condition_has_its_warning)
{
    static const char *const kinds[] = {"drift", "throttled", "load", "governor"};
    static assessment found;
    assessment_start(&found, &(race_conditions){0.25, 8e7, 9, 4, GPU_STATE_UNKNOWN, "powersave"});
    assessment_warn(&found);
    assert_int_equal(found.warning_count, COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_string_equal(found.warnings[i].kind, kinds[i]);
    assessment_start(&found, &(race_conditions){0.02, 0, 3, 4, GPU_STATE_UNKNOWN, "performance"});
    assessment_warn(&found);
    assert_int_equal(found.warning_count, 0);
    found.validity.verified = true;
    assessment_warn_of_decision(
        &found,
        &(kpick_decision){.verdict = KPICK_PROVISIONAL, .floor_ns = 50, .below_floor = true});
    assert_int_equal(found.warning_count, 2);
    assert_string_equal(found.warnings[0].kind, "below_floor");
    assert_string_equal(found.warnings[1].kind, "provisional");
}

TEST(drift_is_a_lasting_change_and_not_one_slow_reading)
{
    double spike[] = {100, 100, 900, 100, 100, 100}, step[] = {100, 100, 100, 125, 125, 125};
    assert_true(reference_drift_of(spike, 6) == 0);
    assert_true(reference_drift_of(step, 6) == 0.25);
    assert_true(reference_drift_of(step, 1) == KPICK_UNKNOWN);
}

int main(int argc, char **argv)
{
    (void)argc;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/libnvidia-ml.so.1", dirname(argv[0]));
    nvml = dlopen(path, RTLD_NOW);
    const struct CMUnitTest tests[] = {
        scratch_test(what_cannot_be_read_is_unknown),
        scratch_test(the_tightest_quota_at_any_level_counts),
        scratch_test(load_and_governor_are_read),
        scratch_test(the_largest_cache_is_that_of_any_cpu),
        scratch_test(throttling_adds_up_over_a_v2_cgroup_and_its_parents),
        scratch_test(a_v1_container_sees_its_cgroup_at_the_top_of_the_mount),
        scratch_test(an_amd_gpu_is_read_from_sysfs),
        cmocka_unit_test(a_cuda_device_is_found_in_nvml_by_its_address),
        cmocka_unit_test(each_bad_condition_has_its_warning),
        cmocka_unit_test(drift_is_a_lasting_change_and_not_one_slow_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
