/* cmocka tests that hold the kernels to the CPU impls' oracles, on any GPU arch. Their state is the
 * device. Each skips if that is NULL, or if the build has no kernels for it. */
#ifndef KPICK_TESTS_OPS_GPU_CHECKS_H
#define KPICK_TESTS_OPS_GPU_CHECKS_H

#include "gpu/gpu.h"
#include "ops/attention.h"

/* Each impl in turn. */
void sgemm_kernels_are_correct(void **state);
void rmsnorm_kernels_are_correct(void **state);
void saxpy_kernels_are_correct(void **state);
void attention_kernels_are_correct(void **state);

void a_long_grid_is_folded(void **state);
void rows_may_be_gigabytes_apart(void **state); /* needs a device that can read host memory */
void kernels_check_arguments_as_the_cpu_does(void **state);
void sizes_past_the_index_range_are_refused(void **state);
void kernels_race_to_a_winner(void **state);
void spin_follows_its_recurrence(void **state);
void buffers_keep_their_bytes(void **state);
void failed_allocations_leave_no_op(void **state);

/* Entries for a table of tests. */
#define GPU_CHECK(test, note) ((struct CMUnitTest){#test note, test, NULL, NULL, NULL})
#define GPU_CHECKS(note)                                                                           \
    GPU_CHECK(sgemm_kernels_are_correct, note), GPU_CHECK(rmsnorm_kernels_are_correct, note),      \
        GPU_CHECK(saxpy_kernels_are_correct, note),                                                \
        GPU_CHECK(attention_kernels_are_correct, note), GPU_CHECK(a_long_grid_is_folded, note),    \
        GPU_CHECK(rows_may_be_gigabytes_apart, note),                                              \
        GPU_CHECK(kernels_check_arguments_as_the_cpu_does, note),                                  \
        GPU_CHECK(sizes_past_the_index_range_are_refused, note),                                   \
        GPU_CHECK(kernels_race_to_a_winner, note), GPU_CHECK(spin_follows_its_recurrence, note),   \
        GPU_CHECK(buffers_keep_their_bytes, note), GPU_CHECK(failed_allocations_leave_no_op, note)

typedef kpick_status gpu_op_maker(kpick_context *context, kpick_device *device, kpick_op **out);

typedef struct {
    kpick_device *device;
    kpick_context *context; /* yours to destroy */
    kpick_op *op;
} op_on_device;

kpick_device *device_or_skip(void **state);
op_on_device make_on_device(void **state, gpu_op_maker *make);

/* Forces the impl at this index; false past the last. */
bool force_impl(const op_on_device *on, size_t index);

/* One call each, compared with its oracle. They destroy the matrices. */
void check_sgemm(const op_on_device *on, matrix a, matrix b);
void check_rmsnorm(const op_on_device *on, matrix x, double epsilon, bool in_place);
void check_attention(const op_on_device *on, const int64_t shape[5]);

#endif
