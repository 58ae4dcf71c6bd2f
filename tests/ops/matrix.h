/* Seeded matrices beside inaccessible pages, so that a stray read faults and a stray write shows.
 */
#ifndef KPICK_TESTS_OPS_MATRIX_H
#define KPICK_TESTS_OPS_MATRIX_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    LAYOUT_PACKED_AT_END,   /* ld is 0, and the last float touches a guard page */
    LAYOUT_PADDED_AT_START, /* rows an odd distance apart, and the first float touches one */
    LAYOUT_ROWS_GUARDED,    /* the end of each row touches one */
    LAYOUT_COUNT
} layout;

typedef struct {
    float *values;
    int64_t rows, columns;
    int64_t ld;     /* as an op is told */
    int64_t stride; /* in effect */
    char *mapping;
    size_t mapped_bytes;
    layout layout;
} matrix;

/* Its values, and all that is accessible around them, are NaN. */
matrix matrix_blank(int64_t rows, int64_t columns, layout how);

/* The same, with values from -1 to 1. */
matrix matrix_random(int64_t rows, int64_t columns, layout how, uint64_t seed);

/* Makes any write to it fault. */
void matrix_freeze(const matrix *m);

/* Fails the test if anything outside the rows was written. */
void matrix_destroy(const matrix *m);

static inline float *matrix_at(const matrix *m, int64_t row, int64_t column)
{
    return m->values + row * m->stride + column;
}

#endif
