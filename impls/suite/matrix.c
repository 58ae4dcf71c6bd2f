#include <kpick/ops.h>

#include "suite/listed_ops.h"

typedef struct {
    const int64_t *sizes;
    size_t count;
} axis;

/* Every shape that takes one size from each axis. */
typedef struct {
    listed_op op;
    axis axes[LISTED_RANK];
} shape_grid;

/* clang-format off */
#define SIZES(...) {(const int64_t[]){__VA_ARGS__}, sizeof (int64_t[]){__VA_ARGS__} / sizeof(int64_t)}

static const shape_grid grids[] = {
    /* Nothing, and each side of the vectors and tiles. */
    {LISTED_SGEMM, {SIZES(0, 1, 2, 3, 7, 8, 16, 31, 33, 64, 65, 129),
                    SIZES(0, 1, 15, 16, 17, 32, 63, 65, 96, 129),
                    SIZES(0, 1, 7, 16, 17, 64, 129, 160, 193)}},
    /* Several blocks each way. */
    {LISTED_SGEMM, {SIZES(72, 80, 97, 100), SIZES(128, 144, 161), SIZES(128, 144, 191)}},
    /* A few rows, on a wide matrix and on a deep one. */
    {LISTED_SGEMM, {SIZES(1, 4, 9, 13), SIZES(513, 768, 1031), SIZES(64, 131)}},
    {LISTED_SGEMM, {SIZES(1, 4, 9, 13), SIZES(64, 131), SIZES(513, 768, 1031)}},
    /* A duplicate, which a checker must count on its own. */
    {LISTED_SGEMM, {SIZES(64), SIZES(96), SIZES(64)}},

    {LISTED_SGEMM_NT, {SIZES(0, 1, 2, 5, 8, 33), SIZES(0, 1, 17, 65), SIZES(0, 1, 16, 31, 129)}},
    {LISTED_SGEMM_NT, {SIZES(1, 4, 13), SIZES(131), SIZES(513, 1031)}},
    {LISTED_SGEMM_NT, {SIZES(1, 4, 13), SIZES(513, 1031), SIZES(131)}},

    /* m, n, k, dtype, transposed: each side of the tiles, panels and streams; then deep. */
    {LISTED_LINEAR, {SIZES(0, 1, 2, 9), SIZES(0, 47, 241), SIZES(0, 1, 37),
                     SIZES(KPICK_F32, KPICK_F16, KPICK_BF16), SIZES(0, 1)}},
    {LISTED_LINEAR, {SIZES(1, 13), SIZES(97), SIZES(1031), SIZES(KPICK_F32, KPICK_F16, KPICK_BF16),
                     SIZES(0, 1)}},

    {LISTED_RMSNORM, {SIZES(0, 1, 3, 64, 65), SIZES(0, 1, 7, 16, 63, 129, 257, 768, 1027, 2048)}},

    {LISTED_SAXPY, {SIZES(0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128,
                          129, 255, 256, 257, 511, 512, 513, 768, 1023, 1025, 4096, 4099, 65535,
                          65536, 80000, 100003)}},

    /* Heads, queries, keys, head size, causal. First nothing, and heads narrower than a vector. */
    {LISTED_ATTENTION, {SIZES(0, 3), SIZES(0, 5), SIZES(0, 3), SIZES(0, 1, 7), SIZES(0, 1)}},
    /* The head sizes of real models and an odd one, on each side of the tiles. */
    {LISTED_ATTENTION, {SIZES(1, 2), SIZES(1, 3, 4, 9, 17), SIZES(1, 7, 32, 33, 64, 65, 130),
                        SIZES(64, 67, 80, 96, 128, 192), SIZES(0, 1)}},
    {LISTED_ATTENTION, {SIZES(1), SIZES(1, 3, 4, 9, 17), SIZES(1, 7, 33, 65), SIZES(256, 512, 576),
                        SIZES(0, 1)}},
    /* Decoding, on a long context. */
    {LISTED_ATTENTION, {SIZES(1), SIZES(1, 2), SIZES(255, 512, 1025), SIZES(64, 128), SIZES(0, 1)}},
    /* A prompt. */
    {LISTED_ATTENTION, {SIZES(1), SIZES(63, 64, 65), SIZES(64, 97, 127), SIZES(64, 80, 112, 128),
                        SIZES(0, 1)}},

    /* Tokens, heads, head size. */
    {LISTED_BLOCK, {SIZES(1, 7, 33), SIZES(1), SIZES(64, 80)}},
    {LISTED_BLOCK, {SIZES(1, 5), SIZES(2), SIZES(64)}},
};
/* clang-format on */

static kpick_status list_grid(kpick_suite *suite, const shape_grid *grid, size_t rank, kpick_op *op)
{
    size_t count = 1;
    for (size_t i = 0; i < rank; i++)
        count *= grid->axes[i].count;
    kpick_status status = KPICK_OK;
    for (size_t index = 0; index < count && status == KPICK_OK; index++) {
        int64_t shape[LISTED_RANK];
        for (size_t i = rank, rest = index; i-- > 0; rest /= grid->axes[i].count)
            shape[i] = grid->axes[i].sizes[rest % grid->axes[i].count];
        kpick_case desc = {.struct_size = sizeof desc, .op = op, .shape = shape};
        status = kpick_suite_add_case(suite, &desc);
    }
    return status;
}

static kpick_status list_grids(kpick_suite *suite, listed_op which, const op_listing *listing,
                               kpick_op *op)
{
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < sizeof grids / sizeof grids[0] && status == KPICK_OK; i++)
        if (grids[i].op == which)
            status = list_grid(suite, &grids[i], listing->rank, op);
    return status;
}

kpick_status kpick_ops_matrix(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    return list_ops(context, device, suite, LISTED_OPS, list_grids);
}
