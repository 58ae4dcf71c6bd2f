/* The best points of a search, and their way into the shape's race. Hold no lock. */
#ifndef KPICK_SPACE_FINALISTS_H
#define KPICK_SPACE_FINALISTS_H

#include "dispatch/points.h"

/* Points that a search has built, as candidates that no record lists. Starts zeroed. */
typedef struct {
    struct {
        candidate *who; /* NULL: the place is free */
        impl *point;    /* its impl; NULL once the op has that */
    } places[MOST_FINALISTS + 1];
} built_points;

/* A candidate for the point, in a free place. NULL for lack of memory. */
candidate *built_add(built_points *built, shape_record *record, const impl *listed,
                     const int64_t *point);

/* Releases all but the log's finalists; with NULL, those too. */
void built_release(built_points *built, const search_log *log);

/* Takes as finalists the fastest few, of those that are at all close. */
void finalists_choose(search_log *log);

/* Notes in the log the points that the record has put out for good. False for lack of memory. */
bool finalists_note_losses(const shape_record *record, const impl *listed, double most_charge_ns,
                           search_log *log);

/* Makes the finalists that the logbook has the record's candidates, with the states that are built.
 */
kpick_status finalists_promote(shape_record *record, const impl *listed, built_points *built);

/* A hook; see points.h. */
void finalists_note_winner(const shape_record *record, const impl *listed);

/* A hook; see points.h. */
void finalists_readmit(const shape_record *record, const impl *listed);

#endif
