/* Whole programs under a fake clock: a list of calls, on impls whose costs are known. */
#ifndef KPICK_SIMULATE_PROGRAM_H
#define KPICK_SIMULATE_PROGRAM_H

#include "simulate/trace.h"

enum { PROGRAM_MAX_IMPLS = 16 };

typedef struct {
    int64_t shape[KPICK_MAX_RANK];
    double cost_ns[PROGRAM_MAX_IMPLS];
} program_shape;

/* Starts zeroed, but for the rank and the count of impls. */
typedef struct {
    size_t rank, impl_count;
    program_shape *shapes;
    size_t shape_count;
    uint32_t *calls; /* each names a shape */
    size_t call_count;
} program;

/* Makes room for that many of each, all zero. False for lack of memory; free it either way. */
bool program_reserve(program *self, size_t shapes, size_t calls);
void program_free(program *self);

/* What always running that impl costs; an impl past the last stands for an oracle. */
double program_cost_ns(const program *self, size_t impl);
double program_best_single_ns(const program *self);

/* An op whose impls cost what a program says. It must stay at one address. */
typedef struct {
    kpick_context *context;
    kpick_op *op;
    trace_player player;
    double jitter;
    uint64_t random;
    double work_ns; /* of all its runs, with no jitter or stalls */
    size_t last_impl;
    struct program_impl {
        void *stage;
        size_t index;
        uint64_t runs;
    } impls[PROGRAM_MAX_IMPLS];
} program_stage;

typedef struct {
    uint64_t seed;
    double jitter;           /* the deviation of a run's time, as a share of it */
    const trace *contention; /* may be NULL */
    bool has_evidence;       /* of stalls */
    const char *cache_path;  /* NULL: none */
    uint32_t flags;          /* the context's */
} program_terms;

/* The impls are named "0", "1" and so on. Destroy the context whatever the status. */
kpick_status program_open(const program *self, program_terms terms, program_stage *out);

kpick_status program_call(program_stage *stage, const program_shape *shape);

/* Runs every call from cold, and gives the work done over an oracle's; 0 on a failure. */
double program_regret(const program *self, program_terms terms);

/* The same, with each shape the first of an op of its own, so that each races from nothing. */
double program_regret_racing_each(const program *self, program_terms terms);

#endif
