#include "simd/neon.h"

#include "linear/simd.h"

const bundled_impl linear_neon = LINEAR_SIMD_IMPL;
