#include "simd/avx2.h"

#define RMSNORM_STREAMS
#include "rmsnorm/simd.h"

const bundled_impl rmsnorm_avx2_streaming = RMSNORM_SIMD_IMPL;
