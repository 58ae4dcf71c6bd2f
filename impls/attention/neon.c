#include "simd/neon.h"

#include "attention/simd.h"

const bundled_impl attention_neon = ATTENTION_SIMD_IMPL;
