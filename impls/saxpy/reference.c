#include "saxpy/saxpy.h"

static void add_scaled(size_t n, float alpha, const float *x, float *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] += alpha * x[i];
}

static int run(void *args, const kpick_launch *launch)
{
    return saxpy_run(args, launch, add_scaled);
}

const bundled_impl saxpy_reference = {
    .name = "reference",
    .version = "1",
    .run = run,
    .general = true,
};
