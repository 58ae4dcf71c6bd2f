/* The log of one shard, for `kpick check` and `kpick verify` alike. */
#ifndef KPICK_CLI_LOG_H
#define KPICK_CLI_LOG_H

#include "cli/base/base.h"

#define LOG_FORMAT "kpick-check"
enum { LOG_VERSION = 1, LOG_MAX_CASES = 1000000, LOG_MAX_LINE_BYTES = 65536 };

/* For FLOPs, bytes and times: sums of them then fit, and each is exact as a double. */
#define MAX_AMOUNT (INT64_C(1) << 42)

static inline json_int_t bounded_amount(double amount)
{
    return amount >= (double)MAX_AMOUNT ? MAX_AMOUNT : amount > 0 ? (json_int_t)amount : 0;
}

/* What checking a case costs, roughly. In integers, which every machine rounds alike. */
static inline int64_t estimate_check_ns(const json_t *listed)
{
    enum { NS_PER_CASE = 15000, PS_PER_FLOP = 80, PS_PER_BYTE = 640 };
    return NS_PER_CASE +
           (integer_in(listed, "flops") * PS_PER_FLOP + integer_in(listed, "bytes") * PS_PER_BYTE) /
               1000;
}

typedef enum {
    CASE_PASS,
    CASE_FAIL,
    CASE_UNSUPPORTED,
    CASE_TIMEOUT,
    CASE_CRASH,
    CASE_EXCLUDED,
    CASE_STATUSES
} case_status;

extern const char *const case_status_names[CASE_STATUSES];

static inline bool is_failure(case_status status)
{
    return status == CASE_FAIL || status == CASE_TIMEOUT || status == CASE_CRASH;
}

/* CASE_STATUSES if it has none of them. */
case_status status_of(const json_t *result);

/* ---- reader.c refuses all but a whole, well-formed log, by file and line ---- */

typedef struct {
    json_t *header;
    uint32_t shard, shards;
    json_t *cases; /* each as a string of JSON, which takes a tenth of the memory of its tree */
    size_t owned;  /* how many of them are this shard's */
    json_t *result, *listed; /* the latest result, and its case */
    size_t result_count;
    const char *path;
    FILE *file;
    size_t line_number;
} log_reader;

/* Reads up to the results. Cases that equal those of `like`, which may be NULL, share their memory.
 */
log_reader log_open(const char *path, const log_reader *like);

/* False at the end. */
bool log_next_result(log_reader *in);

/* A new reference. */
json_t *log_case_at(const log_reader *in, size_t index);
void log_close(log_reader *in);

/* ---- summary.c ---- */

/* Starts zeroed. */
typedef struct {
    uint64_t counts[CASE_STATUSES], failures;
    uint64_t flaky, left_on_cpu; /* among the passes */
    uint64_t impls_passed;
    json_t *notable; /* failed, flaky and excluded results, each with its case's fields, as text */
} check_summary;

void summary_add(check_summary *summary, const json_t *listed, json_t *result);

/* Why these results are no pass, or NULL. One shard of several need not have executed anything. */
const char *summary_objection(const check_summary *summary, bool is_whole_run);

/* Prints it and frees it. */
exit_status summary_finish(check_summary *summary, bool is_whole_run);

#endif
