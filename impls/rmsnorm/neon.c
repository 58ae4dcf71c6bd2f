#include "simd/neon.h"

#include "rmsnorm/simd.h"

const bundled_impl rmsnorm_neon = RMSNORM_SIMD_IMPL;
