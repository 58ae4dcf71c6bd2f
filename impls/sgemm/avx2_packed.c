#include "simd/avx2.h"

#include "sgemm/packed.h"

const bundled_impl sgemm_avx2_packed = SGEMM_PACKED_IMPL;
const bundled_impl sgemm_nt_avx2_packed = SGEMM_NT_PACKED_IMPL;
