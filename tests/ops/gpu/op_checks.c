/* What surrounds the kernels: arguments, limits, races and memory. */
#include <math.h>
#include <stdlib.h>

#include "gpu/source.h"
#include "ops/gpu/checks.h"
#include "support/allocations.h"
#include "support/needs.h"

kpick_device *device_or_skip(void **state)
{
    if (!*state)
        skip();
    need_kernels(kpick_arch_name(kpick_device_describe(*state)->arch));
    return *state;
}

op_on_device make_on_device(void **state, gpu_op_maker *make)
{
    op_on_device on = {.device = device_or_skip(state)};
    assert_ok(kpick_context_create(NULL, &on.context));
    assert_ok(make(on.context, on.device, &on.op));
    assert_string_equal(kpick_op_impl_name(on.op, 0), "reference");
    assert_true(kpick_op_impl_count(on.op) >= 2);
    return on;
}

bool force_impl(const op_on_device *on, size_t index)
{
    const char *name = kpick_op_impl_name(on->op, index);
    if (!name)
        return false;
    print_message("%s:%s\n", kpick_op_name(on->op), name);
    assert_ok(kpick_force(on->op, name));
    return true;
}

static void refused_alike(void **state, gpu_op_maker *make, const int64_t *shape, void *args,
                          const char *cause)
{
    op_on_device on = make_on_device(state, make);
    kpick_op *on_cpu;
    assert_ok(make(on.context, NULL, &on_cpu));
    assert_string_equal(kpick_op_name(on.op), kpick_op_name(on_cpu));
    assert_int_equal(kpick_op_rank(on.op), kpick_op_rank(on_cpu));
    assert_refused(kpick_call(on_cpu, shape, args), KPICK_ERROR_INVALID, cause);
    assert_refused(kpick_call(on.op, shape, args), KPICK_ERROR_INVALID, cause);
    assert_refused(kpick_call(on.op, shape, NULL), KPICK_ERROR_INVALID, "args is NULL");
    kpick_context_destroy(on.context);
}

void kernels_check_arguments_as_the_cpu_does(void **state)
{
    float f[4];
    kpick_sgemm_args sgemm = {sizeof sgemm, 2, 2, 2, 1, 0, 0, f, f, f, 0, NULL};
    refused_alike(state, kpick_sgemm_op_on, (int64_t[]){2, 2, 2}, &sgemm, "lda is below k");
    kpick_rmsnorm_args rmsnorm = {sizeof rmsnorm, 1, 2, 0, 0, f, f, f, -1};
    refused_alike(state, kpick_rmsnorm_op_on, (int64_t[]){1, 2}, &rmsnorm, "epsilon is negative");
    kpick_saxpy_args saxpy = {sizeof saxpy, -1, f, f, 1, 0};
    refused_alike(state, kpick_saxpy_op_on, &saxpy.n, &saxpy, "n is negative");

    const struct {
        kpick_attention_args args;
        const char *cause;
    } refusals[] = {
        {{.heads = -1}, "is negative"},
        {{.causal = 2}, "causal is neither"},
        {{.scale = INFINITY}, "scale is not finite"},
        {{.heads = 2, .head_size = 2, .ldv = 3}, "ldv is below heads * head_size"},
        {{.heads = 1, .keys = 1, .head_size = 1}, "k is NULL"},
        {{.heads = 1, .queries = 1, .head_size = 1, .q = f}, "o is NULL"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        kpick_attention_args args = refusals[i].args;
        args.struct_size = sizeof args;
        int64_t shape[] = {args.heads, args.queries, args.keys, args.head_size, args.causal};
        refused_alike(state, kpick_attention_op_on, shape, &args, refusals[i].cause);
    }
    kpick_attention_args unmasked = {.struct_size = sizeof unmasked};
    refused_alike(state, kpick_attention_op_on, (int64_t[]){0, 0, 0, 0, 1}, &unmasked,
                  "differs from the shape");
}

void sizes_past_the_index_range_are_refused(void **state)
{
    /* A size past 31 bits, and sizes that give more groups than that. */
    static const int64_t shapes[][3] = {{INT64_C(1) << 31, 1, 1}, {1 << 23, 1 << 23, 1}};
    op_on_device on = make_on_device(state, kpick_sgemm_op_on);
    float f;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        kpick_sgemm_args args = {sizeof args, shapes[i][0], shapes[i][1], 1,  0, 0,
                                 0,           &f,           &f,           &f, 0, NULL};
        assert_int_equal(kpick_call(on.op, shapes[i], &args), KPICK_ERROR_UNSUPPORTED);
    }
    kpick_context_destroy(on.context);
}

void kernels_race_to_a_winner(void **state)
{
    op_on_device on = make_on_device(state, kpick_sgemm_op_on);
    kpick_policy policy = {.struct_size = sizeof policy, .active_trials = 2, .warmup_trials = 1};
    assert_ok(kpick_op_set_policy(on.op, &policy));
    const int64_t shape[] = {9, 10, 11};
    for (int call = 0; call < 50 && !kpick_winner(on.op, shape); call++)
        check_sgemm(&on, matrix_random(9, 11, LAYOUT_PACKED_AT_END, call),
                    matrix_random(11, 10, LAYOUT_PACKED_AT_END, 99));
    kpick_decision *decision;
    assert_ok(kpick_decision_get(on.op, shape, &decision));
    assert_int_equal(decision->source, KPICK_SOURCE_RACED);
    for (size_t i = 0; i < decision->impl_count; i++)
        assert_true(kpick_decision_impl(decision, i)->trials >= 3);
    kpick_decision_destroy(decision);
    kpick_context_destroy(on.context);
}

static int run_spin(void *args, const kpick_launch *launch)
{
    return gpu_launch(launch->user, launch->stream, (uint32_t[]){1, 1, 1}, args,
                      sizeof(gpu_spin_parameters));
}

void spin_follows_its_recurrence(void **state)
{
    kpick_device *device = device_or_skip(state);
    uint32_t results[GPU_SPIN_THREADS];
    gpu_kernel *kernel;
    gpu_buffer *buffer;
    assert_ok(gpu_kernel_load(device, &gpu_spin_source, &kernel));
    assert_ok(gpu_buffer_create(device, sizeof results, &buffer));

    kpick_context *context;
    kpick_op *op;
    kpick_op_desc desc = {.struct_size = sizeof desc, .name = "spin", .device = device};
    kpick_impl_desc impl = {sizeof impl, "spin", .run = run_spin, .user = kernel};
    assert_ok(kpick_context_create(NULL, &context));
    assert_ok(kpick_op_create(context, &desc, &op));
    assert_ok(kpick_op_add(op, &impl));
    gpu_spin_parameters parameters = {gpu_buffer_address(buffer), 10000, 0};
    assert_ok(kpick_call(op, NULL, &parameters));
    /* Its work may still be in flight. */
    gpu_kernel_free(kernel);

    assert_ok(gpu_buffer_read(buffer, results, sizeof results));
    for (uint32_t thread = 0; thread < GPU_SPIN_THREADS; thread++) {
        uint32_t x = thread;
        for (uint32_t i = 0; i < parameters.iterations; i++)
            x = x * 1664525 + 1013904223;
        assert_int_equal(results[thread], x);
    }
    gpu_buffer_free(buffer);
    kpick_context_destroy(context);
}

void buffers_keep_their_bytes(void **state)
{
    kpick_device *device = device_or_skip(state);
    size_t bytes = (16 << 20) + 3; /* past Vulkan's staging buffer */
    unsigned char *sent = calloc(bytes, 1), *fetched = malloc(bytes);
    for (size_t i = 0; i < bytes; i += 1 + i / 8)
        sent[i] = sent[bytes - 1 - i] = (unsigned char)(1 + i % 251);
    sent[0] = 255;
    gpu_buffer *buffer;
    assert_ok(gpu_buffer_create(device, bytes, &buffer));
    assert_ok(gpu_buffer_write(buffer, sent, bytes));
    assert_ok(gpu_buffer_read(buffer, fetched, bytes));
    assert_int_equal(memcmp(sent, fetched, bytes), 0);
    assert_refused(gpu_buffer_write(buffer, sent, bytes + 1), KPICK_ERROR_INVALID, "cannot copy");
    gpu_buffer_free(buffer);
    free(sent);
    free(fetched);

    assert_ok(gpu_buffer_create(device, 0, &buffer));
    assert_ok(gpu_buffer_read(buffer, NULL, 0));
    gpu_buffer_free(buffer);
}

void failed_allocations_leave_no_op(void **state)
{
    kpick_device *device = device_or_skip(state);
    kpick_context *context;
    assert_ok(kpick_context_create(NULL, &context));
    long failing = 0;
    for (;; failing++) {
        kpick_op *op;
        allocations_fail_at(failing, true);
        kpick_status status = kpick_saxpy_op_on(context, device, &op);
        allocations_fail_at(-1, false);
        if (status == KPICK_OK)
            break;
        assert_refused(status, KPICK_ERROR_NO_MEMORY, "out of memory");
        assert_null(op);
        assert_int_equal(kpick_op_find_on(context, device, "saxpy", &op), KPICK_ERROR_NOT_FOUND);
    }
    assert_true(failing >= 4);
    kpick_context_destroy(context);
}
