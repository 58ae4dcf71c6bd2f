/* A simulated profiler, for one thread: the ROCTx library, and an NVTX injection library. */
#include "device/cuda/nvtx.h"
#include "drivers/simulated/engine.h"

EXPORT simulated_range_log simulated_ranges;

EXPORT int roctxRangePushA(const char *label)
{
    snprintf(simulated_ranges.last_label, sizeof simulated_ranges.last_label, "%s", label);
    simulated_ranges.pushed++;
    return (int)simulated_ranges.open++;
}

EXPORT int roctxRangePop(void)
{
    return (int)--simulated_ranges.open;
}

static void never_called(void)
{
    abort();
}

/* Like a real profiler, it writes to every slot of every module. */
EXPORT int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    const nvtx_version_table *version = get_table(NVTX_VERSION_TABLE);
    const nvtx_callbacks_table *callbacks = get_table(NVTX_CALLBACKS_TABLE);
    version->set_profiler_version(NVTX_PROTOCOL);
    for (int module = NVTX_CORE_MODULE; module < NVTX_MODULE_COUNT; module++) {
        kpick_function **slots;
        unsigned count;
        if (!callbacks->get_slots(module, &slots, &count) || slots[count])
            return 0;
        for (unsigned slot = 1; slot < count; slot++)
            *slots[slot] = never_called;
        if (module == NVTX_CORE_MODULE) {
            *slots[NVTX_PUSH_SLOT] = (kpick_function)roctxRangePushA;
            *slots[NVTX_POP_SLOT] = (kpick_function)roctxRangePop;
        }
    }
    return 1;
}
