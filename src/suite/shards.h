/* Splits cases among workers by their cost. */
#ifndef KPICK_SUITE_SHARDS_H
#define KPICK_SUITE_SHARDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SHARDS = 1 << 20 };

/* The time of one tuned call, roughly. Only the ratio of the two terms matters, and it is about the
 * same on a CPU and a GPU. */
static inline double work_guess_ns(double flops, double bytes)
{
    return flops / 100 + bytes / 10;
}

/* Puts the costliest case first onto the lightest shard, and so on. Ties go to the earlier case and
 * the lower shard, so the result is the same on every machine. False for lack of memory. */
bool shards_assign(const double *costs, size_t count, uint32_t shards, uint32_t *owners);

#endif
