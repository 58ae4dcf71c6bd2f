#include "simd/avx512.h"

#include "saxpy/simd.h"

const bundled_impl saxpy_avx512 = SAXPY_SIMD_IMPL;
