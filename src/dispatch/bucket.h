/* Shapes that share their races. A bucket has a record for each set of impls that supports any of
 * its shapes. Where an op has no buckets, each shape is alone in one. */
#ifndef KPICK_DISPATCH_BUCKET_H
#define KPICK_DISPATCH_BUCKET_H

#include "dispatch/record.h"

/* Its lists only grow, at the front, so they are read with no lock. */
struct bucket {
    bucket *older; /* of the op's */
    _Atomic(shape_record *) records;
    _Atomic(binding *) bindings;
    int64_t shape[];
};

/* Makes a bucket for one shape, and gives its record. Needs the op's lock. NULL for lack of memory.
 */
shape_record *bucket_of_one(kpick_op *op, const int64_t *shape);

/* For an op with buckets; hold no lock. The record is right for the first *impls_seen impls. It is
 * NULL if it would be one more than max_shapes, unless `past_limit` allows that. */
kpick_status bucket_find_record(kpick_op *op, const int64_t *shape, bool past_limit,
                                shape_record **out, uint32_t *impls_seen);

/* The same, but it makes nothing: *out is NULL if there is no such record, or no buckets. */
kpick_status bucket_known_record(kpick_op *op, const int64_t *shape, shape_record **out);

/* The shape itself, if the op has no buckets. Hold no lock. */
void bucket_round(const kpick_op *op, const int64_t *shape, int64_t *rounded);

/* What a sample on this exact shape is multiplied by, to stand for the record's bucket. */
double bucket_scale(const shape_record *record, const int64_t *shape);

/* With their records, for an op that is ending. */
void buckets_destroy(kpick_op *op);

#endif
