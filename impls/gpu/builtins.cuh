/* All that the kernels need of CUDA or HIP, from clang's builtins, so that no SDK is needed. */
#ifndef KPICK_IMPLS_GPU_BUILTINS_CUH
#define KPICK_IMPLS_GPU_BUILTINS_CUH

#include <stdint.h>

#define DEVICE static inline __attribute__((device, always_inline))
#define SHARED __attribute__((shared))

#ifdef __HIP__

#define KERNEL(name, threads, type)                                                                \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void name(   \
        type p)

DEVICE uint32_t thread_index()
{
    return __builtin_amdgcn_workitem_id_x();
}

/* The grid's rows, end to end. */
DEVICE uint32_t group_index()
{
    uint32_t columns = __builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x();
    return __builtin_amdgcn_workgroup_id_y() * columns + __builtin_amdgcn_workgroup_id_x();
}

DEVICE void barrier()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE float two_to_the(float power)
{
    return __builtin_exp2f(power);
}

#else

#define KERNEL(name, threads, type)                                                                \
    extern "C" __attribute__((global, launch_bounds(threads))) void name(type p)

DEVICE uint32_t thread_index()
{
    return __nvvm_read_ptx_sreg_tid_x();
}

DEVICE uint32_t group_index()
{
    uint32_t columns = __nvvm_read_ptx_sreg_nctaid_x();
    return __nvvm_read_ptx_sreg_ctaid_y() * columns + __nvvm_read_ptx_sreg_ctaid_x();
}

DEVICE void barrier()
{
    __syncthreads();
}

DEVICE float two_to_the(float power)
{
    return __nvvm_ex2_approx_f(power);
}

#endif

#endif
