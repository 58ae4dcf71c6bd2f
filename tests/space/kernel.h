/* A space of 16 x 16 x 8 x 2 points on a rig's clock. Its best for the shape {n} has a = n % 16,
 * b = 11 and c = 2, and costs KERNEL_BEST_NS; d does not matter. */
#ifndef KPICK_TESTS_SPACE_KERNEL_H
#define KPICK_TESTS_SPACE_KERNEL_H

#include <kpick/space.h>

#include "support/rig.h"

#define KERNEL_BEST_NS 1e5

typedef struct kernel kernel;
struct kernel {
    rig *world;
    double build_ns;
    bool (*allows)(const int64_t *point, const int64_t *shape);
    /* Each may return a failure's code. */
    int (*on_prepare)(kernel *self, const int64_t *point);
    int (*on_run)(kernel *self, const int64_t *point, float *result);
    int64_t values[16];
    kpick_parameter parameters[4];

    long prepares, distinct, states, most_states, runs;
    bool was_built[16][16][8][2];
    int64_t first_built[4], last_run[4];
};

double kernel_cost_ns(const int64_t *point, const int64_t *shape);

/* Clears it, and gives its description, with a build that takes a second. */
kpick_space_desc kernel_describe(kernel *self, rig *world, uint64_t max_points);

/* A rig of rank 1 with that space, named "k". */
rig *kernel_open(kernel *self, rig_options options, uint64_t max_points);

/* Adds a reference that takes 5 ms, and checks against it. Arguments are then a float. */
void kernel_add_check(rig *world);

void kernel_forget_builds(kernel *self);
void kernel_tune(const kernel *self, int64_t size);
void kernel_call(const kernel *self, int64_t size, long calls);

/* The cost of the shape's winning point over the best, which it must have. */
double kernel_regret(const kernel *self, int64_t size);

#endif
