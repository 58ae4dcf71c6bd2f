/* What the parts of `kpick tune` share. A case's entry is the JSON object that --json prints, which
 * is also how a worker sends it. Until the evidence file is written, it holds its line of that. */
#ifndef KPICK_CLI_TUNE_H
#define KPICK_CLI_TUNE_H

#include "cli/base/workshop.h"

typedef struct {
    workshop_request shop;
    json_t *ops;          /* names; none: every op */
    json_t *shapes;       /* see shape_list.c; none: the ops' usual cases */
    const char *evidence; /* NULL: none is written */
    uint64_t start_ns, budget_ns, timeout_ns;
    uint64_t rank, ranks; /* under an MPI launcher; else 0 of 1 */
    bool flush_caches, no_isolate, dry_run;
} tune_request;

/* For an impl's first run, which may compile, and for the steps outside any impl. */
enum { LONG_TIMEOUTS = 12 };

typedef struct {
    json_t *cases; /* entries, each under its case_key */
    uint64_t trials;
    bool lost_cache;
    char device[KPICK_MAX_NAME + 1];
    char failure[TEXT_BYTES]; /* what stopped the whole command; "" for nothing */
} tune_outcome;

/* What a worker shares with the command, beside its worker_state. */
typedef struct {
    const tune_request *request;
    json_t *cases; /* the first worker fills it */
    uint64_t trials;
    case_key current;     /* "" between cases */
    bool is_point;        /* the running impl is one that a search is trying */
    bool needs_successor; /* it stopped early, after a fault or failure that it has sent */
} tune_job;

/* ---- shape_list.c and cases.c: the shapes that were given, and then the cases that they are ----
 */

option_reader read_another_shape, read_shapes_file;
void cases_choose(const tune_request *request, const kpick_suite *offered, json_t *cases);

/* ---- entry.c ---- */

json_t *entry_create(const char *op, const int64_t *shape, size_t rank, double calls);

/* Copies the winner, if there is one, and adds the impls that were rejected or failed. */
void entry_take_decision(json_t *entry, const kpick_decision *decision, bool with_evidence);
void entry_fail(json_t *entry, const char *cause);

/* `fault` is a word or two, such as "crashed". A point that a search loses is listed apart. */
void entry_add_fault(json_t *entry, const char *impl, const char *fault, const char *cause,
                     bool is_point, uint64_t lost_ns);

/* Of either list; NULL past the last. */
const json_t *entry_fault(const json_t *entry, size_t index);
bool entry_blames(const json_t *entry, const char *impl);
bool entry_is_provisional(const json_t *entry);

/* ---- ranges.c. The corners of a range such as 1..512 are its first cases, and the rest go where
 * the winner changes. Such an entry has "up_to", its range's last shape, and "costs_ns". ---- */

enum { MAX_RANGED_INTEGERS = 4, MAX_RANGE_CASES = 512 };

/* The entries to tune next, under their keys. */
json_t *ranges_next_cases(json_t *cases);

/* Once tuning has ended: a range's calls are shared among the cases that probed it. */
void ranges_spread_calls(json_t *cases);

/* Small shapes go first, so that a short budget finds the most. NULL if all are decided. */
json_t *ranges_cheapest_open(json_t *cases);

/* Sorts the ranges' cases, and gives a list of {op, below, above, from, to}: the impl `from` is
 * best up to the shape `below`, and `to` from `above`. */
json_t *ranges_conclude(json_t *cases);

/* ---- worker.c and successors.c ---- */

/* Tunes the cases that earlier workers have left, without the impls that they blamed. */
void tune_in_worker(void *job);

/* Runs workers until one finishes. Any status but EXIT_HOLDS comes with a `failure`. */
exit_status tune_with_workers(const tune_request *request, tune_outcome *outcome);

/* ---- report.c ---- */

/* Also takes each entry's "evidence" out of it. Complains and gives false on failure. */
bool save_evidence(const tune_request *request, const tune_outcome *outcome);

/* False if a case failed or an impl misbehaved. */
bool report_outcome(const tune_request *request, const tune_outcome *outcome);

#endif
