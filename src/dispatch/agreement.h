/* How the ranks of a collective op come to know the same things. Hold no lock. Every rank must make
 * each of these calls at the same point. */
#ifndef KPICK_DISPATCH_AGREEMENT_H
#define KPICK_DISPATCH_AGREEMENT_H

#include "dispatch/record.h"

/* Each value becomes the greatest of any rank's. */
kpick_status agree_on_greatest(const kpick_op *op, uint64_t *values, size_t count);

kpick_status agree_whether_same(const kpick_op *op, uint64_t value, bool *same);

/* Impls go by name, since ranks may add them in any order. 0 for none, and never UINT64_MAX. */
uint64_t agreed_name(const impl *which);

/* Settles which impls race, which is the default, and whether a decision holds for all. On KPICK_OK
 * the record is agreed, and can serve. */
kpick_status agree_on_record(shape_record *record);

#endif
