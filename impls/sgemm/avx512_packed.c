#include "simd/avx512.h"

#include "sgemm/packed.h"

const bundled_impl sgemm_avx512_packed = SGEMM_PACKED_IMPL;
const bundled_impl sgemm_nt_avx512_packed = SGEMM_NT_PACKED_IMPL;
