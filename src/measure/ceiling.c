#include "measure/ceiling.h"

#include <stdlib.h>
#include <string.h>

#include "measure/host.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

static const double MIB = 1 << 20;

/* Of one core, in 8-bit multiplies and adds. */
static double cpu_operations_per_cycle(void)
{
#ifdef __x86_64__
    enum { AVX512F_IN_EBX = 1 << 16, AMX_TILE_IN_EDX = 1 << 24 };
    /* Asked once, since a hypervisor takes microseconds to answer. */
    static _Atomic unsigned known;
    if (!known) {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
        known = edx & AMX_TILE_IN_EDX ? 2048 : ebx & AVX512F_IN_EBX ? 256 : 128;
    }
    return known;
#else
    return 4096; /* leaves room for a matrix unit */
#endif
}

static work_ceiling cpu_ceiling(double bytes)
{
    const double hertz = 6e9, cores = host_cpus();
    /* Three cache lines a cycle while the data may stay in the cores' own caches, and then one. */
    double bytes_per_cycle = bytes <= cores * 4 * MIB ? 192 : 64;
    return (work_ceiling){cores * hertz * cpu_operations_per_cycle(),
                          cores * hertz * bytes_per_cycle};
}

/* CUDA's and HIP's identities give the count; else more than any device has. */
static double gpu_units(const char *identity)
{
    const char *word = strstr(identity, " multiprocessors");
    const char *digits = word;
    while (digits && digits > identity && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    long count = digits != word ? strtol(digits, NULL, 10) : 0;
    return count > 0 ? (double)count : 512;
}

work_ceiling ceiling_for(const kpick_device_info *device, double bytes)
{
    if (!device || device->arch == KPICK_ARCH_CPU || device->is_software)
        return cpu_ceiling(bytes);
    const double hertz = 3.5e9, sparse_4_bit_operations = 65536;
    double units = gpu_units(device->identity);
    double bytes_per_cycle = bytes <= units * MIB ? 256 : 64;
    return (work_ceiling){units * hertz * sparse_4_bit_operations, units * hertz * bytes_per_cycle};
}
