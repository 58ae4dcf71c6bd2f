/* Times contenders side by side, apart from kpick's own measuring code, which is what is on trial.
 */
#ifndef KPICK_BENCH_ROUNDS_H
#define KPICK_BENCH_ROUNDS_H

#include <stddef.h>

enum { MAX_ROUNDS = 201 };

typedef struct {
    const char *name;
    void (*run)(void *user); /* NULL: absent, and its times stay 0 */
    void *user;
    double ns[MAX_ROUNDS]; /* for one run, in each round */
} contender;

/* Warms each up. Then each round times every contender once, in shuffled order, over as many runs
 * as fill batch_ns. */
void time_rounds(contender *contenders, size_t count, size_t rounds, double batch_ns);

#endif
