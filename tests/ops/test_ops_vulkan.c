/* The GLSL kernels, run on lavapipe. */
#include "ops/gpu/checks.h"
#include "ops/gpu/lavapipe.h"
#include "ops/suite/checks.h"

#define NOTE " (needs its kernels, lavapipe and the validation layer)"

static kpick_vulkan_handles handles;

static int open_device(void **state)
{
    kpick_device *device = NULL;
#ifdef WITH_VULKAN_HEADERS
    if (lavapipe_open(&handles))
        assert_ok(kpick_vulkan_adopt(&handles, &device));
#endif
    *state = device;
    return 0;
}

/* The last size, at `axis`, that the forced impl supports. A call with no args runs no kernel. */
static int64_t largest_supported(kpick_op *op, int64_t *shape, size_t axis, int64_t at_least)
{
    int64_t low = 1, high = 1 << 25;
    while (high - low > 1) {
        shape[axis] = (low + high) / 2;
        bool is_supported = kpick_call(op, shape, NULL) != KPICK_ERROR_UNSUPPORTED;
        *(is_supported ? &low : &high) = shape[axis];
    }
    assert_in_range(low, at_least, 1 << 23);
    return low;
}

static matrix filled(int64_t rows, int64_t columns, float value)
{
    matrix m = matrix_blank(rows, columns, LAYOUT_PACKED_AT_END);
    for (int64_t i = 0; i < rows * columns; i++)
        m.values[i] = value;
    return m;
}

static void the_longest_supported_loops_run_to_their_end(void **state)
{
    op_on_device on = make_on_device(state, kpick_sgemm_op_on);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        int64_t k = largest_supported(on.op, (int64_t[]){4, 4, 0}, 2, 20000);
        check_sgemm(&on, filled(4, k, 1), filled(k, 4, 1));
    }
    kpick_context_destroy(on.context);

    /* The worst case: an odd width leaves the row unaligned, and huge values need every pass. */
    on = make_on_device(state, kpick_rmsnorm_op_on);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        int64_t width = largest_supported(on.op, (int64_t[]){1, 0}, 1, 20000);
        check_rmsnorm(&on, filled(1, (width - 1) | 1, 0x1p100F), 0, true);
    }
    kpick_context_destroy(on.context);

    on = make_on_device(state, kpick_attention_op_on);
    static const int64_t head_sizes[] = {1, 65, 576};
    for (size_t impl = 0; force_impl(&on, impl); impl++)
        for (size_t i = 0; i < COUNT_OF(head_sizes); i++) {
            int64_t shape[] = {1, 2, 0, head_sizes[i], 0};
            shape[2] = largest_supported(on.op, shape, 2, 50);
            check_attention(&on, shape);
        }
    kpick_context_destroy(on.context);
}

static void a_device_without_buffer_addresses_is_refused(void **state)
{
    device_or_skip(state);
    kpick_vulkan_handles plain = handles;
    plain.flags = 0;
    kpick_device *device;
    kpick_context *context;
    kpick_op *op;
    assert_ok(kpick_vulkan_adopt(&plain, &device));
    assert_ok(kpick_context_create(NULL, &context));
    assert_refused(kpick_sgemm_op_on(context, device, &op), KPICK_ERROR_ABSENT,
                   "KPICK_VULKAN_BUFFER_DEVICE_ADDRESS");
    assert_null(op);
    kpick_context_destroy(context);
    kpick_device_close(device);
}

/* The layer would report a pipeline left behind, when the device is destroyed. */
static void a_device_without_a_queue_takes_kernels_but_no_buffers(void **state)
{
    device_or_skip(state);
    kpick_vulkan_handles queueless = handles;
    queueless.queue = NULL;
    kpick_device *device;
    assert_ok(kpick_vulkan_adopt(&queueless, &device));
    op_on_device on = make_on_device(&(void *){device}, kpick_saxpy_op_on);
    gpu_buffer *buffer;
    assert_refused(gpu_buffer_create(device, 4, &buffer), KPICK_ERROR_INVALID, "a queue");
    /* First, since the op's own hold must outlast its kernels. */
    kpick_device_close(device);
    kpick_context_destroy(on.context);
}

/* Last, since it closes the device. */
static void the_validation_layer_said_nothing(void **state)
{
    kpick_device_close(*state);
#ifdef WITH_VULKAN_HEADERS
    lavapipe_close(&handles);
    assert_int_equal(lavapipe_messages(), 0);
#endif
    if (!*state)
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_CHECKS(NOTE),
        SUITE_CHECKS(NOTE),
        GPU_CHECK(the_callers_gpu_memory_is_refused, NOTE),
        GPU_CHECK(the_longest_supported_loops_run_to_their_end, NOTE),
        GPU_CHECK(a_device_without_buffer_addresses_is_refused, NOTE),
        GPU_CHECK(a_device_without_a_queue_takes_kernels_but_no_buffers, NOTE),
        GPU_CHECK(the_validation_layer_said_nothing, NOTE),
    };
    return cmocka_run_group_tests(tests, open_device, NULL);
}
