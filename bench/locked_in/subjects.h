/* Ops that have locked in an empty impl, for timing the calls that follow. */
#ifndef KPICK_BENCH_LOCKED_IN_SUBJECTS_H
#define KPICK_BENCH_LOCKED_IN_SUBJECTS_H

#include "peers/calls.h"

enum { SHAPES = 1000, CROWD_SHAPES = 100000 };

impl_function empty_impl;

typedef struct {
    kpick_op *op;
    int64_t shapes[SHAPES][3];
} shape_set;

typedef struct {
    kpick_context *context;
    kpick_plan *plan, *watched_plan;
    shape_set grid, scattered;
    locked_table *table; /* of the scattered shapes */
} subjects;

void subjects_create(subjects *on);
void subjects_destroy(subjects *on);

typedef struct {
    kpick_op *op;
    int64_t shapes[CROWD_SHAPES][3]; /* not in the order of their memory */
    double bytes;                    /* of heap that their races left in use */
} shape_crowd;

/* The context owns the op. */
void crowd_create(shape_crowd *crowd, kpick_context *context);

#endif
