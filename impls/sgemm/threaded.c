/* Cuts C into a grid, with a part for each thread. */
#include "threaded/threaded.h"

#include "sgemm/sgemm.h"
#include "threaded/team.h"

#define COLUMN_UNIT 64 /* keeps the parts' edges on those of cache lines and most tiles */

typedef struct {
    const threaded_impl *impl;
    const sgemm_problem *problem;
    size_t down, across; /* parts */
} grid;

/* As many parts as the threads and the shape allow, cut so as to read the least of A and B. */
static grid choose_grid(const threaded_impl *impl, const sgemm_problem *problem)
{
    grid best = {impl, problem, 1, 1};
    size_t most_across = parts_of(problem->n, COLUMN_UNIT), least_read = SIZE_MAX;
    for (size_t down = 1; down <= impl->threads && down <= problem->m; down++) {
        size_t across = impl->threads / down < most_across ? impl->threads / down : most_across;
        size_t read = problem->m * across + problem->n * down, parts = best.down * best.across;
        if (down * across > parts || (down * across == parts && read < least_read)) {
            best = (grid){impl, problem, down, across};
            least_read = read;
        }
    }
    return best;
}

static void multiply_part(size_t part, const void *job)
{
    const grid *cut = job;
    const sgemm_problem *whole = cut->problem;
    size_t row = part / cut->across, column = part % cut->across;
    size_t top = part_start(whole->m, 1, cut->down, row);
    size_t left = part_start(whole->n, COLUMN_UNIT, cut->across, column);
    kpick_sgemm_args args = {
        .struct_size = sizeof args,
        .m = (int64_t)(part_start(whole->m, 1, cut->down, row + 1) - top),
        .n = (int64_t)(part_start(whole->n, COLUMN_UNIT, cut->across, column + 1) - left),
        .k = (int64_t)whole->k,
        .lda = (int64_t)whole->lda,
        .ldb = (int64_t)whole->ldb,
        .ldc = (int64_t)whole->ldc,
        .a = whole->a + top * whole->lda,
        .b = whole->b + (whole->transposed ? left * whole->ldb : left),
        .c = whole->c + top * whole->ldc + left,
        .flags = whole->accumulate ? KPICK_SGEMM_ACCUMULATE : 0,
        .b_constant = whole->constant,
    };
    threaded_run_part(cut->impl, (int64_t[]){args.m, args.n, args.k}, &args);
}

static int multiply(const sgemm_problem *problem, void *impl)
{
    grid cut = choose_grid(impl, problem);
    team_run(cut.impl->threads, cut.down * cut.across, multiply_part, &cut);
    return 0;
}

int sgemm_threaded_run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

int sgemm_nt_threaded_run(void *args, const kpick_launch *launch)
{
    return sgemm_nt_run(args, launch, multiply);
}
