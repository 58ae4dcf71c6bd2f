/* What the Vulkan and CUDA blurs share: their space, and how a point covers an image. */
#ifndef EXAMPLES_BLUR_H
#define EXAMPLES_BLUR_H

#include <kpick/space.h>

/* Shape {width, height}. One array holds the input, with a border of 2, and then the output. */
static inline size_t blur_inputs(const int64_t *shape)
{
    return (size_t)((shape[0] + 4) * (shape[1] + 4));
}

static inline size_t blur_bytes(const int64_t *shape)
{
    return (blur_inputs(shape) + (size_t)(shape[0] * shape[1])) * sizeof(float);
}

static inline bool blur_takes(const int64_t *shape)
{
    return shape[0] >= 1 && shape[0] <= 4096 && shape[1] >= 1 && shape[1] <= 4096;
}

enum { GROUP_X, GROUP_Y, TILE_X, TILE_Y, STRIDED, BLUR_PARAMETERS };

static const kpick_parameter blur_parameters[BLUR_PARAMETERS] = {
    {"group_x", (const int64_t[]){4, 8, 16, 32, 64, 128, 256}, 7},
    {"group_y", (const int64_t[]){1, 2, 4, 8, 16, 32}, 6},
    {"tile_x", (const int64_t[]){1, 2, 3, 4, 6, 8}, 6},
    {"tile_y", (const int64_t[]){1, 2, 3, 4, 6, 8}, 6},
    {"strided", (const int64_t[]){0, 1}, 2},
};

/* One pixel for each thread: the reference. */
static const int64_t blur_plain_point[BLUR_PARAMETERS] = {16, 8, 1, 1, 0};

/* `user` points at the most threads that a group may have. */
static inline bool blur_allows(const int64_t *point, const int64_t *shape, void *user)
{
    return point[GROUP_X] * point[GROUP_Y] <= *(uint32_t *)user &&
           point[GROUP_X] * point[TILE_X] < 2 * shape[0] + 4 &&
           (point[TILE_X] > 1 || !point[STRIDED]);
}

static inline uint32_t blur_groups(const int64_t *point, const int64_t *shape, int axis)
{
    int64_t covered = point[GROUP_X + axis] * point[TILE_X + axis];
    return (uint32_t)((shape[axis] + covered - 1) / covered);
}

#endif
