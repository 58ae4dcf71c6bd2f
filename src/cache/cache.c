#include "cache/cache.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/entry.h"
#include "cache/file.h"
#include "cache/key.h"
#include "support/error.h"
#include "support/json.h"
#include "support/lock.h"
#include "support/text.h"

/* Compaction waits for this many superseded lines beyond half the count of entries, so that its
 * cost for each put stays constant. */
enum { SUPERSEDED_ALLOWANCE = 16 };

struct cache {
    const logger *log;
    pthread_mutex_t *mutex;

    /* Under the mutex. The counts are of lines that this process has read or written. */
    cache_index index;
    size_t superseded;
    size_t damaged;

    atomic_bool memory_only; /* the path is no cache, and is left alone */
    atomic_bool warned;      /* of the trouble since the last write that worked */
    atomic_bool lock_is_stuck;
    char path[];
};

static cache *cache_create(const char *path, const logger *log)
{
    char folder[PATH_MAX];
    bool relative = path[0] != '/';
    bool anchored = relative && getcwd(folder, sizeof folder);
    int anchor_error = errno;
    cache *store = calloc(1, sizeof *store + (anchored ? strlen(folder) : 0) + strlen(path) + 2);
    if (!store)
        return NULL;
    char *end = anchored ? stpcpy(stpcpy(store->path, folder), "/") : store->path;
    stpcpy(end, path);
    store->log = log;
    store->mutex = lock_from_pool();
    store->memory_only = strcmp(path, "/dev/null") == 0;
    if (relative && !anchored) {
        store->memory_only = true;
        log_message(log, KPICK_LOG_WARNING, "cache %s is not used: the working folder is lost: %s",
                    path, file_error_text(anchor_error).text);
    }
    return store;
}

static void report_file_error(cache *store, const char *action, int error)
{
    bool no_cache = error == FILE_FOREIGN || error == FILE_NOT_REGULAR || error == EISDIR;
    if (no_cache)
        store->memory_only = true;
    if (!atomic_exchange(&store->warned, true))
        log_message(store->log, KPICK_LOG_WARNING, "cache %s %s: %s", store->path,
                    no_cache ? "is not used, and is left as it is" : action,
                    file_error_text(error).text);
}

/* False for lack of memory. */
static bool load(cache *store)
{
    char *bytes;
    size_t length;
    int error = file_read(store->path, &bytes, &length);
    if (error) {
        if (error != ENOENT && error != ENOMEM)
            report_file_error(store, "cannot be read", error);
        return error != ENOMEM;
    }

    lines_report report;
    bool loaded = lines_load((text_span){bytes, length}, &store->index, &report);
    free(bytes);
    store->superseded = report.superseded;
    store->damaged = report.damaged;
    if (loaded && report.first_fault)
        log_message(store->log, KPICK_LOG_WARNING,
                    "cache %s: line %zu %s (entries: %zu used, %zu damaged, %zu newer and kept)",
                    store->path, report.first_unused_line, report.first_fault,
                    index_count(&store->index), report.damaged, report.newer);
    return loaded;
}

kpick_status cache_open(const char *path, const logger *log, cache **out)
{
    *out = NULL;
    cache *store = cache_create(path, log);
    if (!store)
        return error_no_memory("opening the cache");

    /* A child forked while Jansson seeds its hash would wait for that seed forever. */
    pthread_mutex_lock(store->mutex);
    json_object_seed(0);
    pthread_mutex_unlock(store->mutex);

    if (!store->memory_only && !load(store)) {
        cache_close(store);
        return error_no_memory("loading the cache");
    }
    *out = store;
    return KPICK_OK;
}

void cache_close(cache *store)
{
    if (!store)
        return;
    index_clear(&store->index);
    free(store);
}

bool cache_find(cache *store, cache_decision *decision)
{
    bool explains = log_wants(store->log, KPICK_LOG_DEBUG);
    pthread_mutex_lock(store->mutex);
    bool found = index_find(&store->index, decision);
    const cache_decision *nearest =
        !found && explains ? index_nearest(&store->index, decision) : NULL;
    pthread_mutex_unlock(store->mutex);

    if (!found && explains)
        log_message(store->log, KPICK_LOG_DEBUG, "%s %s: cache miss: %s", decision->op,
                    shape_text(decision->shape, decision->rank).text,
                    nearest ? key_describe_difference(nearest, decision).text
                            : "no entry has this op and shape");
    return found;
}

/* Goes by way of the line, so that only what can be read back is ever written, and this process
 * finds just what a later one will. Gives what is wrong with the decision, or NULL. */
static const char *remember(cache *store, const char *line)
{
    parsed_entry entry = {0};
    if (entry_parse(line, strcspn(line, "\n"), &entry) == ENTRY_SOUND) {
        pthread_mutex_lock(store->mutex);
        size_t known = index_count(&store->index);
        ptrdiff_t number = index_put(&store->index, &entry.decision);
        store->superseded += number >= 0 && (size_t)number < known;
        pthread_mutex_unlock(store->mutex);
    }
    const char *fault = entry.fault;
    entry_release(&entry);
    return fault;
}

/* The counts restart even if it then fails, or each put would try again. */
static bool claim_compaction(cache *store)
{
    pthread_mutex_lock(store->mutex);
    bool due = store->damaged > 0 ||
               store->superseded > SUPERSEDED_ALLOWANCE + index_count(&store->index) / 2;
    if (due)
        store->superseded = store->damaged = 0;
    pthread_mutex_unlock(store->mutex);
    return due;
}

static int append(cache *store, const char *line)
{
    bool lock_is_stuck = store->lock_is_stuck;
    int error = file_append(store->path, line, &lock_is_stuck);
    store->lock_is_stuck = lock_is_stuck;
    return error;
}

static bool compact(cache *store)
{
    int error = file_compact(store->path);
    if (error)
        log_message(store->log, KPICK_LOG_DEBUG, "cache %s was not compacted: %s", store->path,
                    file_error_text(error).text);
    return !error;
}

static void write_line(cache *store, const char *line)
{
    int error = append(store, line);
    bool full = error == FILE_TOO_LARGE || error == EFBIG;
    if ((!error || full) && claim_compaction(store) && compact(store) && full)
        error = append(store, line);
    if (error)
        report_file_error(store, "cannot be written", error);
    else
        store->warned = false;
}

void cache_put(cache *store, const cache_decision *decision)
{
    char *line = entry_print(decision);
    const char *fault = line ? remember(store, line) : "does not fit in memory, or is not UTF-8";
    if (fault)
        log_message(store->log, KPICK_LOG_WARNING, "%s %s: not cached in %s: the entry %s",
                    decision->op, shape_text(decision->shape, decision->rank).text, store->path,
                    fault);
    else if (!store->memory_only)
        write_line(store, line);
    free(line);
}
