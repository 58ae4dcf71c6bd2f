#include "simd/avx512.h"

#include "attention/simd.h"

const bundled_impl attention_avx512 = ATTENTION_SIMD_IMPL;
