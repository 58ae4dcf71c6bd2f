#include "simd/avx512.h"

#include "sgemm/dot.h"

const bundled_impl sgemm_nt_avx512_dot = SGEMM_NT_DOT_IMPL;
