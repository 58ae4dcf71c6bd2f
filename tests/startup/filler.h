/* Impls that fill a small padded matrix, rightly or wrongly, on a rig's clock. */
#ifndef KPICK_TESTS_FILLER_H
#define KPICK_TESTS_FILLER_H

#include "support/rig.h"

enum { ROWS = 3, COLUMNS = 4, STRIDE = 5 };

typedef struct {
    float cells[ROWS][STRIDE];
} grid;

typedef struct {
    rig *world;
    double cost_ns;
    float error;      /* added to the cell at row 1, column 2 */
    bool stops_early; /* before the last row */
    void (*misbehave)(long runs);
    long runs;
} filler;

/* The filler must outlive the op. */
kpick_status filler_try_add(rig *world, const char *name, filler *self);

/* Turns checking on, against the impl named "reference". */
kpick_status filler_try_check(rig *world);

/* The reason that a rank-0 op's evidence gives for the impl. Valid until the next call. */
const char *reason_for(rig *world, const char *name);

#endif
