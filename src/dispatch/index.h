/* From a shape to its record. A record is kept for as long as the op once something needs that: a
 * race, or plans that point at its candidates. The others are recent, and the least lately used of
 * those makes way for a new one. All of these need the op's lock, unless they say otherwise. */
#ifndef KPICK_DISPATCH_INDEX_H
#define KPICK_DISPATCH_INDEX_H

#include "dispatch/record.h"

/* The first record for this bucket that comes after `after`, which may be NULL. */
shape_record *index_search(const kpick_op *op, const int64_t *rounded, const shape_record *after);

/* A record with no candidates, which no index knows, and which the caller holds. Needs no lock.
 * NULL for lack of memory. */
shape_record *record_create(kpick_op *op, const int64_t *rounded, const int64_t *example);

/* Ends a hold, and with the last the record, releasing its states. Accepts NULL. Hold no lock. */
void record_let_go(shape_record *record);

/* Makes it a recent record. False for lack of memory. */
bool index_add(shape_record *record);

void index_note_use(shape_record *record);

/* Takes out the least lately used record, if there are too many or `any` will do. The caller has
 * the index's hold on it. */
shape_record *index_evict(kpick_op *op, bool any);

/* Gives whether it is kept now, which it is not if that would make more than `limit`. Only
 * SIZE_MAX keeps one that is not in the index, which no later call will find. */
bool index_keep(shape_record *record, size_t limit);

/* How many calls a shape with no record has had, as far as is remembered; at most 65,535. */
uint32_t index_tally(const kpick_op *op, const int64_t *rounded);
void index_set_tally(kpick_op *op, const int64_t *rounded, uint32_t calls);

/* Lists a shape as met, if the list has fewer than `limit`. Gives whether that was news; it is none
 * without memory. */
bool index_list(kpick_op *op, const int64_t *shape, size_t limit);

/* For an op that is ending. Hold no lock. */
void index_destroy(kpick_op *op);

/* With a shape log, this follows each listed shape. */
typedef struct {
    _Atomic uint64_t calls, logged; /* the second, beyond the shape's first line */
} shape_tally;

static inline shape_tally *index_calls_of(const kpick_op *op, kpick_plan *listed)
{
    return (shape_tally *)(void *)(listed->shape + op->rank);
}

#endif
