/* kpick's bundled ops, on floats, for one CPU thread or a GPU. pkg-config name: kpick-ops.
 *
 * Each has an impl named "reference", and SIMD impls where this CPU runs them. Pass an op's args
 * struct to kpick_call, kpick_plan_call or kpick_tune. In each struct:
 *  - struct_size is sizeof the struct. Later versions only append fields, so start from zeros;
 *  - the sizes equal the shape's, and may be 0. An array with no elements may be NULL;
 *  - matrices are row-major. A leading dimension (ld...) counts the floats from one row to the
 *    next, and 0 means the row's length. Nothing between or beyond the rows is read or written;
 *  - arrays need only a float's alignment.
 * The struct is only read. It and the arrays stay yours, and no pointer is kept after the call.
 * Threads may call an op at once if none writes what another uses. Bad args give
 * KPICK_ERROR_INVALID, with nothing written.
 *
 * Some CPU impls borrow a buffer of up to 537 KiB for each call; four calls at once allocate
 * nothing. rmsnorm's streaming impl leaves y out of the caches, so on a y of 1 to 8 MiB it can
 * win a race by slowing its rival. */
#ifndef KPICK_OPS_H
#define KPICK_OPS_H

#include <kpick/constant.h>
#include <kpick/suite.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KPICK_SGEMM_ACCUMULATE UINT64_C(1) /* add the product to what C holds */

/* C = A B, or C += A B. Shape {m, n, k}. A struct_size that ends at c means no flags. */
typedef struct {
    size_t struct_size;
    int64_t m, n, k, lda, ldb, ldc;
    const float *a, *b; /* m by k, and k by n */
    float *c;           /* m by n, overwritten (with zeros if k is 0); overlaps neither input */
    uint64_t flags;     /* KPICK_SGEMM_... */
    kpick_constant *b_constant; /* if b lies in one, it can be packed once; on the CPU only */
} kpick_sgemm_args;

/* Creates the op "sgemm", from any thread. The context owns *out, until kpick_op_destroy or its
 * own end; destroy one of them before you unload this library. On failure *out is NULL and no op
 * is left behind. A second call on a context gives KPICK_ERROR_DUPLICATE: use kpick_op_find. */
KPICK_API kpick_status kpick_sgemm_op(kpick_context *context, kpick_op **out);

/* Creates the op "sgemm_nt", which multiplies A by the transpose of B, on the CPU. Its args and
 * shape are sgemm's, but b is n by k. Ownership and threads are as for kpick_sgemm_op. */
KPICK_API kpick_status kpick_sgemm_nt_op(kpick_context *context, kpick_op **out);

/* Y = X W + bias, or Y += that, for weights that never change. They are packed at their first use,
 * and all sums are in floats. Shape {m, n, k, dtype, transposed}. */
typedef struct {
    size_t struct_size;
    int64_t m, n, k, ldx, ldw, ldy; /* ldw counts elements of the dtype */
    const float *x;                 /* m by k */
    kpick_constant *w;              /* k by n, or n by k if transposed */
    const float *bias;              /* n; may be NULL */
    float *y;                       /* m by n; overlaps no input */
    uint32_t dtype;                 /* of W: KPICK_F32, KPICK_F16 or KPICK_BF16 */
    uint32_t transposed;            /* 0 or 1 */
    uint64_t flags;                 /* KPICK_SGEMM_... */
} kpick_linear_args;

/* Creates the op "linear", on the CPU. Ownership and threads are as for kpick_sgemm_op. */
KPICK_API kpick_status kpick_linear_op(kpick_context *context, kpick_op **out);

/* Rounds floats to the nearest KPICK_F16 or KPICK_BF16, or with KPICK_F32 copies them. `to` may be
 * `from`. */
KPICK_API kpick_status kpick_convert_floats(const float *from, size_t count, kpick_dtype dtype,
                                            void *to);

/* For each row, y = x / sqrt(mean(x * x) + epsilon) * weight. Shape {rows, width}. */
typedef struct {
    size_t struct_size;
    int64_t rows, width, ldx, ldy;
    const float *x;      /* rows by width */
    const float *weight; /* width */
    float *y;            /* rows by width; is x with the same ld, or overlaps neither input */
    double epsilon;      /* finite and not negative; 0 means 1e-5, so pass DBL_MIN for none */
} kpick_rmsnorm_args;

/* Creates the op "rmsnorm". Ownership and threads are as for kpick_sgemm_op. */
KPICK_API kpick_status kpick_rmsnorm_op(kpick_context *context, kpick_op **out);

/* y += alpha x, in place. Shape {n}. */
typedef struct {
    size_t struct_size;
    int64_t n;
    const float *x;
    float *y;          /* is x, or does not overlap it */
    float alpha;       /* used as given, 0 too */
    uint32_t reserved; /* must be 0 */
} kpick_saxpy_args;

/* Creates the op "saxpy". Ownership and threads are as for kpick_sgemm_op. */
KPICK_API kpick_status kpick_saxpy_op(kpick_context *context, kpick_op **out);

/* For each head, O = softmax(scale Q K^T) V, with the softmax along each row. A row of each matrix
 * holds its heads side by side: heads * head_size floats. Shape {heads, queries, keys, head_size,
 * causal}.
 *
 * The causal mask aligns the last query with the last key: query i sees key j if
 * j <= i + keys - queries. A query that sees no key gets zeros. Scores may be of any size that a
 * float holds; if one is not finite, or an input is not, that head's output is unspecified. */
typedef struct {
    size_t struct_size;
    int64_t heads, queries, keys, head_size, ldq, ldk, ldv, ldo;
    const float *q, *k, *v; /* of queries, keys and keys rows */
    float *o;               /* of queries rows, overwritten; overlaps no input */
    float scale;            /* finite; 0 means 1 / sqrt(head_size) */
    uint32_t causal;        /* 0 or 1, as in the shape */
} kpick_attention_args;

/* Creates the op "attention". Ownership and threads are as for kpick_sgemm_op. */
KPICK_API kpick_status kpick_attention_op(kpick_context *context, kpick_op **out);

/* kpick_call, with the shape taken from the args. */
static inline kpick_status kpick_linear(kpick_op *op, kpick_linear_args *args)
{
    const int64_t shape[] = {args->m, args->n, args->k, args->dtype, args->transposed};
    return kpick_call(op, shape, args);
}

static inline kpick_status kpick_attention(kpick_op *op, kpick_attention_args *args)
{
    const int64_t shape[] = {args->heads, args->queries, args->keys, args->head_size, args->causal};
    return kpick_call(op, shape, args);
}

#define KPICK_OPS_MAX_THREADS 256U

/* Adds impls that use this many OpenMP threads to the bundled "sgemm", "sgemm_nt", "linear" or
 * "attention" on the CPU, to race the others. 0 is OpenMP's default, and 1 adds nothing. The count
 * is in their names, so cached decisions hold for it alone, and several counts can race. Safe while
 * other threads call the op. KPICK_ERROR_ABSENT: this build has no OpenMP. If memory runs out, the
 * impls added so far stay. From now on gcc's OpenMP runtime ends a thread's workers when it forks.
 *
 * Only the calling thread gives evidence of stalls. An OpenMP runtime ends the process if it
 * cannot start a thread. */
KPICK_API kpick_status kpick_ops_add_threaded(kpick_op *op, uint32_t threads);

/* The same ops on a device of this context; NULL or a cpu device gives the ops above. On a GPU the
 * impls are kernels, and the arrays in args are the device's: CUdeviceptr values, HIP device
 * pointers or Vulkan buffer device addresses, cast to pointers. A call queues the work and returns.
 * KPICK_ERROR_ABSENT: this build has no kernels that the device can run.
 *
 * Each size is below 2^31. On Vulkan a call replaces the buffer's compute pipeline and push
 * constants, and a driver may flush denormals. lavapipe ends loops after 65,535 iterations, so
 * there an impl refuses a shape that could get that far. */
KPICK_API kpick_status kpick_sgemm_op_on(kpick_context *context, kpick_device *device,
                                         kpick_op **out);
KPICK_API kpick_status kpick_rmsnorm_op_on(kpick_context *context, kpick_device *device,
                                           kpick_op **out);
KPICK_API kpick_status kpick_saxpy_op_on(kpick_context *context, kpick_device *device,
                                         kpick_op **out);
KPICK_API kpick_status kpick_attention_op_on(kpick_context *context, kpick_device *device,
                                             kpick_op **out);

/* The suite refuses to make arguments past these. */
#define KPICK_OPS_SUITE_MAX_FLOATS (INT64_C(1) << 28) /* in one array, and for each size */
#define KPICK_OPS_SUITE_MAX_FLOPS (INT64_C(1) << 40)  /* of one call */

/* As kpick_plugin_init: creates the ops on a device (NULL or a cpu device: the CPU), and
 * lists them with the layer shapes of GPT-2 small, but attention, sgemm_nt and linear (the last two
 * CPU only) with none. Add a case for any other shape. Get the ops from kpick_op_find_on, and call
 * them with your own arguments.
 *
 * Checking is on. On the CPU, calls and kpick_tune check impls on arguments of your own. On a GPU
 * the check cannot reach your memory, so an untuned shape runs "reference" and kpick_tune fails
 * with nothing run: add a case.
 *
 * A failure leaves no case, and no op but those that the suite had taken when its memory ran out.
 */
KPICK_API kpick_status kpick_ops_suite(kpick_context *context, kpick_device *device,
                                       kpick_suite *suite);

/* The same with the op "block" too, and with the cases that `kpick check` runs. Their order, costs
 * and arguments are the same on every arch and machine. */
KPICK_API kpick_status kpick_ops_matrix(kpick_context *context, kpick_device *device,
                                        kpick_suite *suite);

#ifdef __cplusplus
}
#endif

#endif
