/* The log of one shard, whose format docs/check.md states. This writes it, and holds its records.
 */
#ifndef KPICK_CLI_CHECK_LOG_LOG_H
#define KPICK_CLI_CHECK_LOG_LOG_H

#include <jansson.h>
#include <stdio.h>

#include <kpick/kpick.h>

#include "cli/base/records.h"

#define LOG_FORMAT "kpick-check"

enum { LOG_VERSION = 1, LOG_MAX_CASES = 1000000, LOG_MAX_LINE_BYTES = 65536 };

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

bool record_says(const json_t *record, const char *field, const char *word);

/* CASE_STATUSES if it has none of them. */
case_status status_of(const json_t *result);

/* Starts zeroed. */
typedef struct {
    uint32_t shard, shards;
    json_t *devices; /* each arch's name for its own */
    json_t *build;   /* each file's digest */
    json_t *cases;   /* the whole inventory */
    json_t *results;
    const char *path;
    FILE *file; /* NULL keeps it in memory alone */
} check_log;

const json_t *log_case_of(const check_log *log, const json_t *result);

/* Each flushes, so that a log outlasts its process, and fails with errno's words. */
kpick_status log_begin(check_log *log, const char *path);
kpick_status log_add_result(check_log *log, json_t *result); /* takes it */
kpick_status log_end(check_log *log);

/* Also after a failure. */
void log_free(check_log *log);

#endif
