/* A tile of C held in registers, for the instruction set whose header came first. */
#ifndef KPICK_IMPLS_SGEMM_TILE_H
#define KPICK_IMPLS_SGEMM_TILE_H

/* The sums, a row of B and one float of A fill the registers. */
#if VEC_REGISTERS >= 32
#define TILE_ROWS ((size_t)8)
#define EACH_TILE_HEIGHT(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)
#else
#define TILE_ROWS ((size_t)4)
#define EACH_TILE_HEIGHT(X) X(1) X(2) X(3) X(4)
#endif
#define TILE_VECTORS ((size_t)3)
#define TILE_COLUMNS (TILE_VECTORS * VEC_LANES)

typedef struct {
    vec sums[TILE_ROWS][TILE_VECTORS];
} tile;

/* The part of a tile in use. The caller fixes all but the mask, so that loops unroll. */
typedef struct {
    size_t rows, vectors;
    bool masked;
    vec_mask mask;
} tile_form;

INLINE tile_form tile_whole(size_t rows)
{
    return (tile_form){.rows = rows, .vectors = TILE_VECTORS};
}

/* At most one vector wide, for the columns that whole tiles leave over. */
INLINE tile_form tile_edge(size_t rows, size_t columns)
{
    return (tile_form){.rows = rows, .vectors = 1, .masked = true, .mask = vec_first(columns)};
}

INLINE vec tile_read(tile_form form, const float *from)
{
    return form.masked ? vec_load_masked(from, form.mask) : vec_load(from);
}

INLINE void tile_clear(tile *t, tile_form form)
{
    UNROLL
    for (size_t r = 0; r < form.rows; r++) {
        UNROLL
        for (size_t v = 0; v < form.vectors; v++)
            t->sums[r][v] = vec_zero();
    }
}

/* Adds the product of a column of A, whose floats are lda apart, and a row of B. */
INLINE void tile_add_product(tile *t, tile_form form, const float *a, size_t lda, const vec *row)
{
    UNROLL
    for (size_t r = 0; r < form.rows; r++) {
        vec factor = vec_splat(a[r * lda]);
        UNROLL
        for (size_t v = 0; v < form.vectors; v++)
            t->sums[r][v] = vec_fma(factor, row[v], t->sums[r][v]);
    }
}

INLINE void tile_step(tile *t, tile_form form, const float *a, size_t lda, const float *b)
{
    vec row[TILE_VECTORS];
    UNROLL
    for (size_t v = 0; v < form.vectors; v++)
        row[v] = tile_read(form, b + v * VEC_LANES);
    tile_add_product(t, form, a, lda, row);
}

INLINE void tile_add(tile *t, tile_form form, const float *c, size_t ldc)
{
    UNROLL
    for (size_t r = 0; r < form.rows; r++) {
        UNROLL
        for (size_t v = 0; v < form.vectors; v++)
            t->sums[r][v] = vec_add(t->sums[r][v], tile_read(form, c + r * ldc + v * VEC_LANES));
    }
}

INLINE void tile_store(const tile *t, tile_form form, float *c, size_t ldc)
{
    UNROLL
    for (size_t r = 0; r < form.rows; r++) {
        UNROLL
        for (size_t v = 0; v < form.vectors; v++) {
            if (form.masked)
                vec_store_masked(c + r * ldc + v * VEC_LANES, form.mask, t->sums[r][v]);
            else
                vec_store(c + r * ldc + v * VEC_LANES, t->sums[r][v]);
        }
    }
}

#endif
