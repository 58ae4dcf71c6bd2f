/* Rounding shapes to their buckets. Where an op has no buckets, each shape is alone in one. */
#ifndef KPICK_DISPATCH_BUCKET_H
#define KPICK_DISPATCH_BUCKET_H

#include "dispatch/record.h"

/* Hold no lock. */
void bucket_round(const kpick_op *op, const int64_t *shape, int64_t *rounded);

/* What a sample on this exact shape is multiplied by, to stand for its bucket. */
double bucket_scale(const kpick_op *op, const int64_t *rounded, const int64_t *shape);

/* A check holds for one exact shape of a bucket. Passes are remembered as far as there is room, and
 * an impl that has none is checked again. The first takes no lock, and the second needs it. */
bool candidate_is_vouched(const candidate *who, const int64_t *shape);
void candidate_vouch(const candidate *who, const int64_t *shape);

#endif
