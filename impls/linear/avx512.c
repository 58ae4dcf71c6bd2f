#include "simd/avx512.h"

#include "linear/simd.h"

const bundled_impl linear_avx512 = LINEAR_SIMD_IMPL;
