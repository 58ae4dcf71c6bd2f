#include "simd/neon.h"

#include "saxpy/simd.h"

const bundled_impl saxpy_neon = SAXPY_SIMD_IMPL;
