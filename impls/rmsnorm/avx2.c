#include "simd/avx2.h"

#include "rmsnorm/simd.h"

const bundled_impl rmsnorm_avx2 = RMSNORM_SIMD_IMPL;
