#include "simd/avx2.h"

#include "linear/simd.h"

const bundled_impl linear_avx2 = LINEAR_SIMD_IMPL;
