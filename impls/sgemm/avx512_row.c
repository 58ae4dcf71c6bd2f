#include "simd/avx512.h"

#include "sgemm/row.h"

const bundled_impl sgemm_avx512_row = SGEMM_ROW_IMPL;
