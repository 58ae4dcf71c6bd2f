#include "simd/avx512.h"

#include "sgemm/skinny.h"

const bundled_impl sgemm_avx512_skinny = SGEMM_SKINNY_IMPL;
