#include "simd/avx2.h"

#include "attention/simd.h"

const bundled_impl attention_avx2 = ATTENTION_SIMD_IMPL;
