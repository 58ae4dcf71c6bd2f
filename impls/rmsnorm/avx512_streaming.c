#include "simd/avx512.h"

#define RMSNORM_STREAMS
#include "rmsnorm/simd.h"

const bundled_impl rmsnorm_avx512_streaming = RMSNORM_SIMD_IMPL;
