/* Models of other dispatchers' default policies, not their programs. Each chooses among impls that
 * it can run and time, on a real clock or a fake one. */
#ifndef KPICK_SIMULATE_PEERS_H
#define KPICK_SIMULATE_PEERS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t impls;
    void (*run)(size_t impl, void *user);
    uint64_t (*now_ns)(void *user);
    void *user;
} peer_subject;

/* Each returns the impl that it picks. */
typedef size_t peer_policy(const peer_subject *subject);

/* After Quadrants: a warmup, then one timed call each. */
peer_policy peer_one_timed_call;

/* After PyTorch's TunableOp: the mean of a block of 100 calls, or of 30 ms if that is fewer. */
peer_policy peer_block_mean;

/* After Triton: 25 ms of warmup, then the median of a 100 ms block. */
peer_policy peer_block_median;

#endif
