#include "cli/verify/audit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/error.h"

#define refuse(status, ...) (error_record(__VA_ARGS__), (exit_status)(status))

typedef struct {
    const char *first_path;
    const check_log *first;   /* the others must match it */
    const char **shard_paths; /* of each shard's log so far */
    bool *has_result;         /* for each case */
} audit;

/* Whole records are compared, so there is no digest to take on trust. */
static exit_status match_inventory(const audit *self, const char *path, const check_log *log)
{
    size_t count = json_array_size(log->cases);
    if (strcmp(log->version, self->first->version) != 0)
        return refuse(EXIT_USAGE,
                      "%.400s is from another run: another version of kpick wrote %.400s", path,
                      self->first_path);
    if (log->shards != self->first->shards || count != json_array_size(self->first->cases))
        return refuse(EXIT_USAGE,
                      "%.400s is from another run: it splits %zu cases into %u shards, and %.400s "
                      "splits %zu into %u",
                      path, count, log->shards, self->first_path,
                      json_array_size(self->first->cases), self->first->shards);
    for (size_t i = 0; i < count; i++)
        if (!json_equal(json_array_get(log->cases, i), json_array_get(self->first->cases, i)))
            return refuse(EXIT_USAGE,
                          "%.400s is from another run: its inventory or assignment differs from "
                          "that of %.400s at case %zu; give every shard the same options",
                          path, self->first_path, i);
    return EXIT_HOLDS;
}

static exit_status match_results(const audit *self, const char *path, const check_log *log)
{
    for (size_t i = 0; i < json_array_size(log->results); i++) {
        const json_t *listed = log_case_of(log, json_array_get(log->results, i));
        int64_t index = integer_in(listed, "case"), owner = integer_in(listed, "owner");
        if (owner != log->shard)
            return refuse(EXIT_FAILED,
                          "%.400s: shard %u ran case %" PRId64 ", which shard %" PRId64 " owns",
                          path, log->shard, index, owner);
        if (self->has_result[index])
            return refuse(EXIT_FAILED, "%.400s: case %" PRId64 " has two results", path, index);
        self->has_result[index] = true;
    }
    for (size_t i = 0; i < json_array_size(log->cases); i++) {
        const json_t *listed = json_array_get(log->cases, i);
        if (integer_in(listed, "owner") == log->shard && !self->has_result[i])
            return refuse(EXIT_FAILED, "%.400s: case %zu, %s, has no result", path, i,
                          case_name(listed).text);
    }
    return EXIT_HOLDS;
}

static exit_status admit(const audit *self, const char *path, const check_log *log,
                         check_summary *summary)
{
    exit_status status = match_inventory(self, path, log);
    if (status != EXIT_HOLDS)
        return status;
    if (self->shard_paths[log->shard])
        return refuse(EXIT_FAILED, "shard %u is doubled: %.400s and %.400s", log->shard,
                      self->shard_paths[log->shard], path);
    self->shard_paths[log->shard] = path;
    status = match_results(self, path, log);
    if (status == EXIT_HOLDS)
        summary_add_log(summary, log);
    return status;
}

static exit_status admit_all(const audit *self, char *const *paths, check_summary *summary)
{
    exit_status status = admit(self, *paths, self->first, summary);
    while (status == EXIT_HOLDS && *++paths) {
        check_log log = {0};
        status =
            log_read(*paths, &log) == KPICK_OK ? admit(self, *paths, &log, summary) : EXIT_USAGE;
        log_free(&log);
    }
    for (uint32_t shard = 0; shard < self->first->shards && status == EXIT_HOLDS; shard++)
        if (!self->shard_paths[shard])
            status = refuse(EXIT_FAILED, "the log of shard %u/%u is missing", shard,
                            self->first->shards);
    return status;
}

exit_status audit_logs(char *const *paths, check_summary *summary)
{
    check_log first = {0};
    exit_status status = EXIT_USAGE;
    if (log_read(*paths, &first) == KPICK_OK) {
        const char **shard_paths = calloc(first.shards, sizeof *shard_paths);
        bool *has_result = calloc(json_array_size(first.cases) + 1, sizeof *has_result);
        status = shard_paths && has_result
                     ? admit_all(&(audit){*paths, &first, shard_paths, has_result}, paths, summary)
                     : refuse(EXIT_FAILED, "out of memory while reading the logs");
        free(has_result);
        free(shard_paths);
    }
    log_free(&first);
    return status;
}
