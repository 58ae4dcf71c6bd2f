/* cmocka tests of kpick_ops_suite and the matrix. Their state is the device, which may be the CPU.
 */
#ifndef KPICK_TESTS_OPS_SUITE_CHECKS_H
#define KPICK_TESTS_OPS_SUITE_CHECKS_H

#include "ops/gpu/checks.h"

void every_impl_passes_its_check(void **state);
void wrong_impls_are_rejected(void **state);
void each_chain_computes_the_block(void **state);
void bad_shapes_are_refused(void **state);
void tuning_survives_each_allocation_failing(void **state);
void the_callers_gpu_memory_is_refused(void **state);

/* Those for every arch. */
#define SUITE_CHECKS(note)                                                                         \
    GPU_CHECK(every_impl_passes_its_check, note), GPU_CHECK(wrong_impls_are_rejected, note),       \
        GPU_CHECK(each_chain_computes_the_block, note), GPU_CHECK(bad_shapes_are_refused, note),   \
        GPU_CHECK(tuning_survives_each_allocation_failing, note)

/* The bundled suite, with no cases and races of one trial. */
typedef struct {
    kpick_device *device;
    kpick_context *context;
    kpick_suite *suite;
    kpick_op *sgemm, *rmsnorm, *saxpy, *attention;
} bundled_suite;

bundled_suite bundled_suite_open(void **state);
void bundled_suite_close(const bundled_suite *bundled);

/* Tunes a suite of this one case. */
kpick_status tune_case(const bundled_suite *bundled, kpick_op *op, const int64_t *shape);

/* Each impl that supports the shape has passed its check. */
void assert_all_passed(kpick_op *op, const int64_t *shape);

#endif
