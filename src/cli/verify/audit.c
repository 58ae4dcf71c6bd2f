#include "cli/verify/audit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/check_log/reader.h"
#include "support/error.h"

#define refuse(status, ...) (error_record(__VA_ARGS__), (exit_status)(status))

typedef struct {
    const log_reader *first;  /* the others must match it */
    const char **shard_paths; /* of each shard's log so far */
    bool *has_result;         /* for each case */
    check_summary *summary;
} audit;

/* The name of one of `build`'s files that `other` lacks or has another of; else NULL. */
static const char *differing_file(json_t *build, const json_t *other)
{
    const char *name;
    json_t *digest;
    json_object_foreach(build, name, digest)
    {
        if (!json_equal(digest, json_object_get(other, name)))
            return name;
    }
    return NULL;
}

/* The logs of a kpick that named no build match only each other. */
static exit_status match_build(const log_reader *log, const log_reader *first)
{
    json_t *version = json_object_get(log->header, "kpick"),
           *first_version = json_object_get(first->header, "kpick");
    if (version != first_version && !json_equal(version, first_version))
        return refuse(EXIT_USAGE,
                      "%.400s is from another run: another version of kpick wrote %.400s",
                      log->path, first->path);
    json_t *build = json_object_get(log->header, "build"),
           *first_build = json_object_get(first->header, "build");
    const char *file = differing_file(build, first_build);
    file = file ? file : differing_file(first_build, build);
    return file ? refuse(EXIT_USAGE,
                         "%.400s is from another build than %.400s: its \"%.200s\" differs; give "
                         "every shard the same files",
                         log->path, first->path, file)
                : EXIT_HOLDS;
}

/* Whole records are compared, so there is no digest to take on trust. */
static exit_status match_inventory(const log_reader *log, const log_reader *first)
{
    size_t count = json_array_size(log->cases);
    if (log->shards != first->shards || count != json_array_size(first->cases))
        return refuse(EXIT_USAGE,
                      "%.400s is from another run: it splits %zu cases into %u shards, and %.400s "
                      "splits %zu into %u",
                      log->path, count, log->shards, first->path, json_array_size(first->cases),
                      first->shards);
    for (size_t i = 0; i < count; i++)
        if (!json_equal(json_array_get(log->cases, i), json_array_get(first->cases, i)))
            return refuse(EXIT_USAGE,
                          "%.400s is from another run: its inventory or assignment differs from "
                          "that of %.400s at case %zu; give every shard the same options",
                          log->path, first->path, i);
    return EXIT_HOLDS;
}

static exit_status name_missing_result(const audit *self, const log_reader *log)
{
    for (size_t i = 0; i < json_array_size(log->cases); i++) {
        json_t *listed = self->has_result[i] ? NULL : log_case_at(log, i);
        bool is_missing = listed && integer_in(listed, "owner") == log->shard;
        if (is_missing)
            error_record("%.400s: case %zu, %s, has no result", log->path, i,
                         case_name(listed).text);
        json_decref(listed);
        if (is_missing)
            return EXIT_FAILED;
    }
    return refuse(EXIT_FAILED, "%.400s: a case has no result", log->path);
}

static exit_status match_results(const audit *self, log_reader *log)
{
    while (log_next_result(log)) {
        int64_t index = integer_in(log->listed, "case"), owner = integer_in(log->listed, "owner");
        if (owner != log->shard)
            return refuse(EXIT_FAILED,
                          "%.400s: shard %u ran case %" PRId64 ", which shard %" PRId64 " owns",
                          log->path, log->shard, index, owner);
        if (self->has_result[index])
            return refuse(EXIT_FAILED, "%.400s: case %" PRId64 " has two results", log->path,
                          index);
        self->has_result[index] = true;
        summary_add(self->summary, log->listed, log->result);
    }
    if (log->status != KPICK_OK)
        return EXIT_USAGE;
    return log->result_count == log->owned ? EXIT_HOLDS : name_missing_result(self, log);
}

static exit_status admit(const audit *self, log_reader *log)
{
    exit_status status = match_build(log, self->first);
    status = status ? status : match_inventory(log, self->first);
    if (status != EXIT_HOLDS)
        return status;
    if (self->shard_paths[log->shard])
        return refuse(EXIT_FAILED, "shard %u is doubled: %.400s and %.400s", log->shard,
                      self->shard_paths[log->shard], log->path);
    self->shard_paths[log->shard] = log->path;
    return match_results(self, log);
}

static exit_status admit_all(const audit *self, log_reader *first, char *const *paths)
{
    exit_status status = admit(self, first);
    while (status == EXIT_HOLDS && *++paths) {
        log_reader log;
        status = log_open(&log, *paths, first) == KPICK_OK ? admit(self, &log) : EXIT_USAGE;
        log_close(&log);
    }
    for (uint32_t shard = 0; shard < first->shards && status == EXIT_HOLDS; shard++)
        if (!self->shard_paths[shard])
            status = refuse(EXIT_FAILED, "the log of shard %u/%u is missing", shard, first->shards);
    return status;
}

exit_status audit_logs(char *const *paths, check_summary *summary)
{
    log_reader first;
    exit_status status = EXIT_USAGE;
    if (log_open(&first, *paths, NULL) == KPICK_OK) {
        const char **shard_paths = calloc(first.shards, sizeof *shard_paths);
        bool *has_result = calloc(json_array_size(first.cases) + 1, sizeof *has_result);
        status = shard_paths && has_result
                     ? admit_all(&(audit){&first, shard_paths, has_result, summary}, &first, paths)
                     : refuse(EXIT_FAILED, "out of memory while reading the logs");
        free(has_result);
        free(shard_paths);
    }
    log_close(&first);
    return status;
}
