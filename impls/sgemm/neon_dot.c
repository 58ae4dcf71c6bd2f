#include "simd/neon.h"

#include "sgemm/dot.h"

const bundled_impl sgemm_nt_neon_dot = SGEMM_NT_DOT_IMPL;
