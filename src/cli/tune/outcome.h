/* What became of each case. An entry is the JSON object that --json prints, which is also how a
 * worker sends it: {op, shape, calls, winner, verdict, source, time_ns, verified, validity,
 * warnings, failure, faults}. Until the evidence file is written, it may also hold its line of that
 * as "evidence". */
#ifndef KPICK_CLI_TUNE_OUTCOME_H
#define KPICK_CLI_TUNE_OUTCOME_H

#include <jansson.h>

#include "cli/base/records.h"

typedef struct {
    json_t *cases; /* an object of entries, each under its case_key */
    uint64_t trials;
    bool lost_cache; /* a write to it failed, as a worker has said */
    char device[KPICK_MAX_NAME + 1];
    char failure[1400]; /* what stopped the whole command; "" for nothing */
} tune_outcome;

/* An undecided entry; NULL for lack of memory. */
json_t *entry_create(const char *op, const int64_t *shape, size_t rank, double calls);

/* Copies the winner, if there is one, and adds the impls that were rejected or failed. */
void entry_take_decision(json_t *entry, const kpick_decision *decision);

/* After that. False for lack of memory. */
bool entry_take_evidence(json_t *entry, const kpick_decision *decision);

void entry_fail(json_t *entry, const char *cause);

/* `fault` is a word or two, such as "crashed". A winner does not survive its fault. */
/* A point that a search loses is no fault of the plugin's, and is listed apart. */
void entry_add_fault(json_t *entry, const char *impl_name, const char *fault, const char *cause,
                     bool is_point, uint64_t lost_ns);

/* Of either list; NULL past the last. */
const json_t *entry_fault(const json_t *entry, size_t index);
bool entry_blames(const json_t *entry, const char *impl_name);

bool entry_is_provisional(const json_t *entry);

#endif
