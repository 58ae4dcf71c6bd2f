#include "measure/host.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/cgroup.h"
#include "support/system_file.h"

double host_cpus(void)
{
    static _Atomic long online;
    if (online < 1)
        online = sysconf(_SC_NPROCESSORS_ONLN);
    return online < 1 ? 1 : (double)online;
}

double host_load(const char *root)
{
    char text[32];
    read_system_file(text, sizeof text, "%s/proc/loadavg", root);
    return leading_number(text);
}

void host_governor(const char *root, int cpu, char governor[MAX_GOVERNOR])
{
    read_system_file(governor, MAX_GOVERNOR,
                     "%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", root, cpu);
    governor[strspn(governor, "abcdefghijklmnopqrstuvwxyz0123456789_-")] = '\0';
}

double host_largest_cache_bytes(const char *root, int cpus)
{
    double most = KPICK_UNKNOWN;
    char text[32];
    for (int cpu = 0; cpu < cpus; cpu++)
        for (int index = 0; read_system_file(text, sizeof text,
                                             "%s/sys/devices/system/cpu/cpu%d/cache/index%d/size",
                                             root, cpu, index);
             index++)
            if (strchr(text, 'K') && 1024 * leading_number(text) > most)
                most = 1024 * leading_number(text);
    return most;
}

static double throttled_in(const char *stat)
{
    static const char V2[] = "throttled_usec ", V1[] = "throttled_time ";
    const char *v2 = strstr(stat, V2), *v1 = strstr(stat, V1);
    return v2   ? 1000 * leading_number(v2 + strlen(V2))
           : v1 ? leading_number(v1 + strlen(V1))
                : KPICK_UNKNOWN;
}

static void add_throttled(const char *folder, void *total)
{
    char stat[1024];
    read_system_file(stat, sizeof stat, "%s/cpu.stat", folder);
    double level_ns = throttled_in(stat), *total_ns = total;
    if (level_ns >= 0)
        *total_ns = level_ns + (*total_ns > 0 ? *total_ns : 0);
}

double host_throttled_ns(const char *root)
{
    double total_ns = KPICK_UNKNOWN;
    cgroup_visit(root, add_throttled, &total_ns);
    return total_ns;
}
