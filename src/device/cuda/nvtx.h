/* NVTX ranges. Version 3 has no library: a profiler is handed tables to put its functions in. */
#ifndef KPICK_DEVICE_CUDA_NVTX_H
#define KPICK_DEVICE_CUDA_NVTX_H

#include <kpick/kpick.h>

/* They do nothing where no profiler is listening. */
void nvtx_push(const char *label);
void nvtx_pop(void);

/* The rest is what kpick assumes of nvtxTypes.h, which tests check against it. */

enum { NVTX_PROTOCOL = 3, NVTX_CALLBACKS_TABLE = 1, NVTX_VERSION_TABLE = 3 };
enum { NVTX_CORE_MODULE = 1, NVTX_MODULE_COUNT = 7 };
enum { NVTX_PUSH_SLOT = 9, NVTX_POP_SLOT = 11, NVTX_MAX_SLOTS = 16 };
#define NVTX_SLOT_COUNTS 0, 16, 9, 15, 7, 16, 7

typedef struct {
    size_t struct_size;
    int (*get_slots)(int module, kpick_function ***slots, unsigned *count);
} nvtx_callbacks_table;

typedef struct {
    size_t struct_size;
    uint32_t version;
    uint32_t reserved;
    void (*set_profiler_version)(uint32_t version);
} nvtx_version_table;

#endif
