#include "simd/avx2.h"

#include "saxpy/simd.h"

const bundled_impl saxpy_avx2 = SAXPY_SIMD_IMPL;
