/* Stands in for impls/gpu/builtins.cuh, so that the kernels compile for the host. */
#ifndef KPICK_TESTS_OPS_EMULATION_BUILTINS_CUH
#define KPICK_TESTS_OPS_EMULATION_BUILTINS_CUH

extern "C" {
#include "ops/gpu/host_grid.h"
}

#define DEVICE static inline
#define SHARED static

#define KERNEL(name, threads, type)                                                                \
    static void name(type p);                                                                      \
    __attribute__((constructor)) static void add_##name()                                          \
    {                                                                                              \
        host_kernel_add(                                                                           \
            {#name, threads, sizeof(type), [](const void *p) { name(*(const type *)p); }});        \
    }                                                                                              \
    static void name(type p)

#define thread_index host_thread_index
#define group_index host_group_index
#define barrier host_barrier
#define two_to_the __builtin_exp2f

#endif
