/* Linked into the NVRTC example, it tells the simulated driver what that kernel computes. */
#include "drivers/simulated.h"

typedef struct {
    float *pixels;
    unsigned width, height;
} image;

static void blur(const simulated_launch *launch)
{
    const image *on = launch->parameters;
    size_t width = on->width, height = on->height;
    for (size_t i = 0; i < width * height; i++) {
        float sum = 0;
        for (size_t near = 0; near < 25; near++)
            sum += on->pixels[(i / width + near / 5) * (width + 4) + i % width + near % 5];
        on->pixels[(width + 4) * (height + 4) + i] = sum / 25;
    }
}

static uint64_t cost_of(const simulated_launch *launch)
{
    return 20000 + UINT64_C(1000) * launch->grid[0] * launch->grid[1];
}

__attribute__((constructor)) static void define_blur(void)
{
    simulated_load("cuda")->define_kernel(
        &(simulated_kernel){"blur", sizeof(image), blur, .cost_of = cost_of});
}
