/* A peer that runs in a process of its own, and times itself there. It writes its version on one
 * line, answers each line of input with a line of numbers, and exits at the end of its input.
 *
 *   calls N          ns that it adds to each of N locked-in calls of an empty impl
 *   queued N         the same, waiting only for the last (StarPU alone)
 *   race LEAD A B    after LEAD iterations of loop_run, a fresh race of two impls that run A and B
 *                    iterations: the index of its pick, the ns and the calls that it took
 */
#ifndef KPICK_BENCH_PEERS_PROCESS_H
#define KPICK_BENCH_PEERS_PROCESS_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "support/programs.h"

typedef struct {
    const char *name;
    pid_t pid; /* 0: it is not installed */
    FILE *answers;
} peer_process;

/* An absent peer is shown as skipped. One that is there but fails ends the benchmark with 2. */
peer_process peer_start(const char *name, const path_string *sign_of_it, char *const *command);
peer_process peer_start_quadrants(void);
peer_process peer_start_starpu(void);
/* It has requests of its own; see its script. */
peer_process peer_start_kernel_tuner(char *const *files, size_t count);

/* Sends one request, and waits for `count` numbers. */
__attribute__((format(printf, 4, 5))) void peer_ask(const peer_process *peer, double *numbers,
                                                    size_t count, const char *request, ...);

void peer_stop(peer_process *peer);

#endif
