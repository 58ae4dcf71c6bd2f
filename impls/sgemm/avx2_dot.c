#include "simd/avx2.h"

#include "sgemm/dot.h"

const bundled_impl sgemm_nt_avx2_dot = SGEMM_NT_DOT_IMPL;
