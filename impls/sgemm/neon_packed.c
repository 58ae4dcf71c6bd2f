#include "simd/neon.h"

#include "sgemm/packed.h"

const bundled_impl sgemm_neon_packed = SGEMM_PACKED_IMPL;
const bundled_impl sgemm_nt_neon_packed = SGEMM_NT_PACKED_IMPL;
