/* What one search has tried, and its JSON, which caches and evidence files share. */
#ifndef KPICK_CACHE_SEARCH_LOG_H
#define KPICK_CACHE_SEARCH_LOG_H

#include <kpick/space.h>

#include "support/json.h"

typedef enum {
    POINT_TIMED,
    POINT_FAILED,  /* to build or to run */
    POINT_CRASHED, /* or hung, or was excluded */
    POINT_WRONG,
    POINT_OUTCOMES
} point_outcome;

typedef struct {
    point_outcome outcome;
    double cost_ns; /* 0 unless it was timed, as a finalist that then crashed had been */
    double build_ns;
} point_result;

enum { MOST_FINALISTS = 5 };

/* Starts zeroed, but for the rank. */
typedef struct {
    size_t rank;
    uint64_t grid; /* a digest of the parameters' names and values, in no order */
    double spent_ns;
    bool is_exhausted; /* no point was left to try */
    bool is_resuming;  /* a process has gone on from here, and not yet finished a point */
    uint32_t finalists[MOST_FINALISTS]; /* rows, best first */
    size_t finalist_count;
    size_t count;
    point_result *results; /* in the order tried */
    int64_t *values;
} search_log;

static inline const int64_t *search_log_point(const search_log *log, size_t row)
{
    return log->values + row * log->rank;
}

/* The count of rows if it has no such point. */
size_t search_log_find(const search_log *log, const int64_t *point);

/* These two are false for lack of memory, and then change nothing. */
bool search_log_add(search_log *log, const int64_t *point, point_result result);
bool search_log_copy(search_log *to, const search_log *from);

/* Leaves it empty. */
void search_log_clear(search_log *log);

/* An object of its fields, which you own. NULL for lack of memory. */
json_t *search_log_json(const search_log *log, const kpick_parameter *parameters);

/* Reads such fields into a zeroed log, which you clear whatever the status. KPICK_ERROR_INVALID
 * comes with a few static words in *fault. */
kpick_status search_log_read(const json_t *fields, search_log *out, const char **fault);

/* Of fields that have been read. */
const char *search_log_parameter(const json_t *fields, size_t index);

#endif
