/* What an op's calls came to, for kpick_op_usage. Calls through plans are counted by the watch's
 * countdowns, which they run down anyway; the rest as they are made. */
#ifndef KPICK_DISPATCH_USAGE_H
#define KPICK_DISPATCH_USAGE_H

#include "dispatch/lineup.h"

/* Counts a call that no countdown has. Needs no lock. */
void usage_count(kpick_op *op, call_kind kind, float gain_ns);

/* Counts a call for the shape log, if there is one. Hold no lock. */
void usage_log_call(kpick_op *op, const int64_t *shape, bool may_write);

/* Writes the counts that the log still lacks. */
void usage_finish_log(kpick_op *op);

/* ---- These need the op's lock. ---- */

/* Works out what kind the record's calls are, and what each gains over the default impl. */
void usage_classify(shape_record *record);

/* For a countdown that a call of that record has found at 0. */
void usage_restart(const shape_record *record, uint32_t *countdown, uint32_t calls);

/* What the trials of a live race have taken beyond its leader. */
double usage_race_cost_ns(const lineup *field);

/* For a live race that has just decided the record. */
void usage_note_race(const shape_record *record, uint32_t trials, double cost_ns);

#endif
