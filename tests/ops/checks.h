/* cmocka tests that force one impl and hold it to a double-precision oracle. Each skips where the
 * CPU does not run the impl. */
#ifndef KPICK_TESTS_OPS_CHECKS_H
#define KPICK_TESTS_OPS_CHECKS_H

#include <kpick/ops.h>

#include "common/cpu.h"
#include "ops/matrix.h"
#include "support/testing.h"

typedef kpick_status op_maker(kpick_context *context, kpick_op **out);

typedef struct {
    const char *impl;
    cpu_isa isa;
} subject;

/* An entry in a table of tests. `note` ends its name. */
#define CHECK(test, impl, isa, note)                                                               \
    {                                                                                              \
#test ": " impl note, test, NULL, NULL, &(subject)                                         \
        {                                                                                          \
            impl, isa                                                                              \
        }                                                                                          \
    }

void sgemm_is_correct(void **state);
void sgemm_nt_is_correct(void **state);
void sgemm_is_correct_row_by_row(void **state);
void sgemm_is_correct_when_large(void **state);
void sgemm_nt_is_correct_when_large(void **state);
void sgemm_is_correct_past_the_caches(void **state);
void sgemm_nt_is_correct_past_the_caches(void **state);
void linear_is_correct(void **state);
void rmsnorm_is_correct(void **state);
void saxpy_is_correct(void **state);
void attention_is_correct(void **state);

#define SIMD_CHECKS(prefix, isa, note)                                                             \
    CHECK(sgemm_is_correct, prefix "_packed", isa, note),                                          \
        CHECK(sgemm_is_correct, prefix "_skinny", isa, note),                                      \
        CHECK(sgemm_nt_is_correct, prefix "_packed", isa, note),                                   \
        CHECK(sgemm_nt_is_correct, prefix "_dot", isa, note),                                      \
        CHECK(sgemm_is_correct_row_by_row, prefix "_row", isa, note),                              \
        CHECK(rmsnorm_is_correct, prefix, isa, note), CHECK(saxpy_is_correct, prefix, isa, note),  \
        CHECK(attention_is_correct, prefix, isa, note),                                            \
        CHECK(linear_is_correct, prefix, isa, note)

typedef struct {
    kpick_context *context; /* yours to destroy */
    kpick_op *op;
} forced_op;

/* The op with the subject forced, in a frozen context. Fails the test if it lacks that impl. */
forced_op force_subject(op_maker *make, const subject *who);

/* The oracles. Each fails the test unless c or y holds the op's result. */
void sgemm_compare(const matrix *a, const matrix *b, const matrix *c);
void sgemm_compare_sum(const matrix *a, const matrix *b, const matrix *before, const matrix *c);
void rmsnorm_compare(const matrix *x, const matrix *weight, const matrix *y, double epsilon);
void saxpy_compare(float alpha, const matrix *x, const matrix *before, const matrix *y);

/* The variant picks the dtype, the layouts, a bias and whether to accumulate. */
enum { LINEAR_VARIANTS = 48 };
void linear_check_shape(kpick_op *op, int64_t m, int64_t n, int64_t k, unsigned variant);
double half_value(uint16_t half, kpick_dtype dtype);

/* Rows whose squares are beyond a float, beside ordinary ones that must not notice. */
matrix rmsnorm_extremes(void);

/* Whether actual is within tolerance of expected, or is the same infinity, or NaN like it. */
bool agrees(float actual, double expected, double tolerance);

#endif
