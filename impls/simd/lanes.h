/* Moves between the lanes of vecs, for the instruction set whose header came first. A quad is four
 * neighbouring lanes. Each shuffle here is one instruction on AVX2, AVX-512 and NEON. */
#ifndef KPICK_IMPLS_SIMD_LANES_H
#define KPICK_IMPLS_SIMD_LANES_H

#define QUAD ((size_t)4)
#define VEC_QUADS (VEC_LANES / QUAD)

/* The preprocessor cannot read VEC_LANES, so shuffles are element by element, and the compiler
 * finds the instruction. */
typedef int32_t lane_indices __attribute__((vector_size(sizeof(vec))));

/* Lane i of the result is lane from[i] of a and b laid end to end. */
INLINE vec shuffle(vec a, vec b, lane_indices from)
{
#ifdef __clang__
    vec result = a;
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++)
        result[i] = (size_t)from[i] < VEC_LANES ? a[from[i]] : b[(size_t)from[i] - VEC_LANES];
    return result;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

/* In each quad, the even (0) or odd (1) lanes of a, and then those of b. */
INLINE vec alternate_lanes(vec a, vec b, size_t parity)
{
    lane_indices from = {0};
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++)
        from[i] = (int32_t)(i / QUAD * QUAD + i % 2 * 2 + parity + i / 2 % 2 * VEC_LANES);
    return shuffle(a, b, from);
}

/* The even or odd quads of a, and then those of b. */
INLINE vec alternate_quads(vec a, vec b, size_t parity)
{
    lane_indices from = {0};
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++)
        from[i] = (int32_t)((i / QUAD * 2 + parity) * QUAD + i % QUAD);
    return shuffle(a, b, from);
}

INLINE vec add_lane_pairs(vec a, vec b)
{
    return vec_add(alternate_lanes(a, b, 0), alternate_lanes(a, b, 1));
}

INLINE vec add_quad_pairs(vec a, vec b)
{
    return vec_add(alternate_quads(a, b, 0), alternate_quads(a, b, 1));
}

/* Lane i is the sum of the lanes of values[i]. */
INLINE vec sum_each(const vec values[VEC_LANES])
{
    vec sums[VEC_QUADS];
    UNROLL
    for (size_t q = 0; q < VEC_QUADS; q++) {
        const vec *four = values + q * QUAD;
        sums[q] =
            add_lane_pairs(add_lane_pairs(four[0], four[1]), add_lane_pairs(four[2], four[3]));
    }
    if (VEC_QUADS == 4)
        return add_quad_pairs(add_quad_pairs(sums[0], sums[1 % VEC_QUADS]),
                              add_quad_pairs(sums[2 % VEC_QUADS], sums[3 % VEC_QUADS]));
    return VEC_QUADS == 2 ? add_quad_pairs(sums[0], sums[1 % VEC_QUADS]) : sums[0];
}

/* One of the log2(VEC_LANES) steps of a transposition: pairs the rows that are `apart`. */
INLINE void deal_rows(vec rows[VEC_LANES], size_t apart)
{
    vec dealt[VEC_LANES];
    size_t unit = apart < QUAD ? 1 : QUAD, group = apart < QUAD ? QUAD : VEC_QUADS;
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++) {
        size_t place = i / unit % group, base = i - place * unit;
        size_t first = base + place % (group / 2) * 2 * unit, parity = place / (group / 2);
        dealt[i] = apart < QUAD ? alternate_lanes(rows[first], rows[first + unit], parity)
                                : alternate_quads(rows[first], rows[first + unit], parity);
    }
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++)
        rows[i] = dealt[i];
}

INLINE void vec_transpose_square(vec rows[VEC_LANES])
{
    deal_rows(rows, 1);
    deal_rows(rows, 2);
    if (VEC_LANES > 4)
        deal_rows(rows, 4);
    if (VEC_LANES > 8)
        deal_rows(rows, 8);
}

#endif
