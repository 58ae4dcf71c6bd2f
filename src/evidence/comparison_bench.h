/* Two impls of an op on a workbench, under a record that the op knows nothing of. */
#ifndef KPICK_EVIDENCE_COMPARISON_BENCH_H
#define KPICK_EVIDENCE_COMPARISON_BENCH_H

#include "dispatch/isolation.h"

/* It must stay at one address. */
typedef struct {
    call work;
    shape_record *record;
    candidate *sides[2];  /* the same one, for an impl against itself */
    candidate *reference; /* NULL if the op has no check */
    timing method;
    workbench bench;
    bool isolates;
    isolation apart;
    void (*announce)(const char *impl, void *user); /* before each trial; may be NULL */
    void *user;
    bool is_at_fault; /* the failure was an impl's own, so that the claim fails */
} pair_bench;

/* Enters the op's device. Only KPICK_OK needs a pair_bench_close. With NULL for `names` it has no
 * sides, and you enter whichever impls you like. */
kpick_status pair_bench_open(pair_bench *self, call work, const char *const names[2]);

/* `status` is how the runs ended. */
void pair_bench_close(pair_bench *self, kpick_status status);

kpick_status pair_bench_enter(pair_bench *self, const char *name, candidate **out);
kpick_status pair_bench_run(pair_bench *self, bench_task task, candidate *runner,
                            bench_reply *reply);

/* Holds both to the reference, which the op must have. */
kpick_status pair_bench_check(pair_bench *self);

/* On KPICK_OK the reply may still hold no sample. */
kpick_status pair_bench_measure(pair_bench *self, size_t side, bench_reply *reply);

/* What an empty impl costs by the same method. */
kpick_status pair_bench_launch_ns(pair_bench *self, double *launch_ns);

#endif
