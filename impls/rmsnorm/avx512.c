#include "simd/avx512.h"

#include "rmsnorm/simd.h"

const bundled_impl rmsnorm_avx512 = RMSNORM_SIMD_IMPL;
