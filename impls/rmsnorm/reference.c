#include "rmsnorm/rmsnorm.h"

#include <math.h>

void rmsnorm_reference_row(const rmsnorm_problem *problem, size_t row)
{
    const float *x = problem->x + row * problem->ldx;
    float *y = problem->y + row * problem->ldy;
    double squares = 0;
    for (size_t i = 0; i < problem->width; i++)
        squares += (double)x[i] * (double)x[i];
    double scale = 1 / sqrt(squares / (double)problem->width + problem->epsilon);
    for (size_t i = 0; i < problem->width; i++)
        y[i] = (float)((double)x[i] * scale * (double)problem->weight[i]);
}

static void normalize(const rmsnorm_problem *problem)
{
    for (size_t row = 0; row < problem->rows; row++)
        rmsnorm_reference_row(problem, row);
}

static int run(void *args, const kpick_launch *launch)
{
    return rmsnorm_run(args, launch, normalize);
}

const bundled_impl rmsnorm_reference = {
    .name = "reference",
    .version = "1",
    .run = run,
    .general = true,
};
