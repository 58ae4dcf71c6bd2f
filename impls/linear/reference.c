/* Plain C, on W as it is stored: sgemm's reference, on blocks that are widened to floats. */
#include "linear/linear.h"
#include "sgemm/sgemm.h"

enum { BLOCK_ROWS = 8, BLOCK_COLUMNS = 256 };

static void widen_row(float *to, const char *from, size_t count, kpick_dtype dtype)
{
    const uint16_t *halves = (const void *)from;
    if (dtype == KPICK_F32)
        memcpy(to, from, count * sizeof *to);
    for (size_t i = 0; dtype == KPICK_F16 && i < count; i++)
        to[i] = widen(halves[i], KPICK_F16);
    for (size_t i = 0; dtype == KPICK_BF16 && i < count; i++)
        to[i] = widen(halves[i], KPICK_BF16);
}

/* The block starts at that row and column of W as it is stored. */
static void add_block(const linear_problem *problem, size_t top, size_t left)
{
    bool transposed = problem->transposed;
    size_t rows = (transposed ? problem->n : problem->k) - top;
    size_t columns = (transposed ? problem->k : problem->n) - left;
    rows = rows < BLOCK_ROWS ? rows : BLOCK_ROWS;
    columns = columns < BLOCK_COLUMNS ? columns : BLOCK_COLUMNS;
    float block[BLOCK_ROWS][BLOCK_COLUMNS];
    for (size_t r = 0; r < rows; r++)
        widen_row(block[r],
                  problem->w + ((top + r) * problem->ldw + left) * dtype_bytes(problem->dtype),
                  columns, problem->dtype);
    sgemm_problem part = {
        .m = problem->m,
        .n = transposed ? rows : columns,
        .k = transposed ? columns : rows,
        .lda = problem->ldx,
        .ldb = BLOCK_COLUMNS,
        .ldc = problem->ldy,
        .a = problem->x + (transposed ? left : top),
        .b = block[0],
        .c = problem->y + (transposed ? top : left),
        .transposed = transposed,
        .accumulate = true,
    };
    sgemm_multiply_plainly(&part);
}

static int multiply(const linear_problem *problem, void *user)
{
    (void)user;
    linear_start_rows(problem);
    size_t rows = problem->transposed ? problem->n : problem->k;
    size_t columns = problem->transposed ? problem->k : problem->n;
    for (size_t top = 0; top < rows; top += BLOCK_ROWS)
        for (size_t left = 0; left < columns; left += BLOCK_COLUMNS)
            add_block(problem, top, left);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return linear_run(args, launch, multiply);
}

const bundled_impl linear_reference = {
    .name = "reference",
    .version = "1",
    .run = run,
    .general = true,
};
