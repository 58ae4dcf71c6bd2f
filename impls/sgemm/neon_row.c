#include "simd/neon.h"

#include "sgemm/row.h"

const bundled_impl sgemm_neon_row = SGEMM_ROW_IMPL;
