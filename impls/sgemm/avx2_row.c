#include "simd/avx2.h"

#include "sgemm/row.h"

const bundled_impl sgemm_avx2_row = SGEMM_ROW_IMPL;
