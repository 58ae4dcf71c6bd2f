/* Reads the log of one shard, a result at a time. It refuses all but a whole, well-formed log.
 * Whose cases the results are is not its concern. */
#ifndef KPICK_CLI_CHECK_LOG_READER_H
#define KPICK_CLI_CHECK_LOG_READER_H

#include "cli/check_log/log.h"

typedef struct {
    json_t *header;
    uint32_t shard, shards;
    json_t *cases; /* each as a string of JSON, which takes a tenth of the memory of its tree */
    size_t owned;  /* how many of them are this shard's */
    json_t *result, *listed; /* the latest result, and its case */
    size_t result_count;
    kpick_status status; /* a failure's message names the file and line */
    const char *path;
    FILE *file;
    size_t line_number;
} log_reader;

/* Reads up to the results. Cases that equal those of `like`, which may be NULL, share their memory.
 * It needs closing even after a failure. */
kpick_status log_open(log_reader *in, const char *path, const log_reader *like);

/* False at the end, and after a failure. */
bool log_next_result(log_reader *in);

/* A new reference; NULL for lack of memory. */
json_t *log_case_at(const log_reader *in, size_t index);

void log_close(log_reader *in);

#endif
