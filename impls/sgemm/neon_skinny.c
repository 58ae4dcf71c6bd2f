#include "simd/neon.h"

#include "sgemm/skinny.h"

const bundled_impl sgemm_neon_skinny = SGEMM_SKINNY_IMPL;
