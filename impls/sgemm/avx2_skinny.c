#include "simd/avx2.h"

#include "sgemm/skinny.h"

const bundled_impl sgemm_avx2_skinny = SGEMM_SKINNY_IMPL;
