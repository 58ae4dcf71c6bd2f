#include "cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cache/entry.h"
#include "cache/file.h"
#include "cache/lookup.h"
#include "cache/path.h"
#include "cache/seal.h"
#include "cache/shape_filter.h"
#include "support/error.h"
#include "support/json.h"
#include "support/lock.h"
#include "support/text.h"

/* Compaction waits for this many superseded lines beyond half the count of entries, so that its
 * cost for each put stays constant. Or for as much in bytes, since a few models can fill a file. */
enum { SUPERSEDED_ALLOWANCE = 16, SUPERSEDED_BYTES_ALLOWANCE = 1 << 20 };

struct cache {
    const logger *log;
    pthread_mutex_t *mutex;

    /* Under the mutex. The counts are of lines that this process has read or written. */
    cache_index index;
    cache_index shipped;
    size_t superseded;
    size_t damaged;
    ino_t inode; /* of the file, when this much of it had been read */
    size_t bytes_read;

    atomic_bool memory_only; /* the path is no cache, and is left alone */
    atomic_bool warned;      /* of the trouble since the last write that worked */
    atomic_bool lock_is_stuck;
    char *path;          /* NULL if there is no file */
    shape_filter shapes; /* of both indexes */
};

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

/* ---- Loading ------------------------------------------------------------------------------- */

static bool note_shape(fingerprint print, text_span line, void *filter)
{
    (void)line;
    filter_add(filter, print.shape);
    return true;
}

/* The functions that give bool here give false for lack of memory. */
static bool load_writable(cache *store)
{
    char *bytes;
    size_t length;
    struct stat status;
    store->inode = stat(store->path, &status) == 0 ? status.st_ino : 0;
    int error = file_read(store->path, &bytes, &length);
    if (error) {
        if (error != ENOENT && error != ENOMEM)
            report_file_error(store, "cannot be read", error);
        return error != ENOMEM;
    }

    lines_report report;
    bool loaded = lines_load((text_span){bytes, length}, &store->index, &report);
    free(bytes);
    index_each(&store->index, note_shape, &store->shapes);
    store->superseded = report.superseded;
    store->damaged = report.damaged;
    store->bytes_read = length;
    if (loaded)
        lines_warn(&report, store->path, store->log);
    return loaded;
}

static bool use_file(cache *store, const char *path)
{
    int error = path_anchor(path, &store->path);
    if (error && error != ENOMEM)
        log_message(store->log, KPICK_LOG_WARNING,
                    "cache %s is not used: the working folder is lost", path);
    store->memory_only = error != 0;
    return error ? error != ENOMEM : load_writable(store);
}

kpick_status cache_open(const char *path, const logger *log, cache **out)
{
    *out = NULL;
    cache *store = calloc(1, sizeof *store);
    if (!store)
        return error_no_memory("opening the cache");
    store->log = log;
    store->mutex = lock_from_pool();
    store->memory_only = true;

    /* A child forked while Jansson seeds its hash would wait for that seed forever. */
    pthread_mutex_lock(store->mutex);
    json_object_seed(0);
    pthread_mutex_unlock(store->mutex);

    if (path && strcmp(path, "/dev/null") != 0 && !use_file(store, path)) {
        cache_close(store);
        return error_no_memory("loading the cache");
    }
    *out = store;
    return KPICK_OK;
}

const char *cache_file_path(const cache *store)
{
    return store && !store->memory_only ? store->path : NULL;
}

void cache_close(cache *store)
{
    if (!store)
        return;
    index_clear(&store->index);
    index_clear(&store->shipped);
    free(store->path);
    free(store);
}

/* Adds all of the text's entries to one of the cache's indexes, or none. With no origin it does not
 * warn. */
static bool add_text(cache *store, cache_index *index, text_span text, const char *origin)
{
    cache_index added = {0};
    lines_report report;
    bool loaded = lines_load(text, &added, &report);
    index_each(&added, note_shape, &store->shapes);
    pthread_mutex_lock(store->mutex);
    loaded = loaded && index_absorb(index, &added);
    pthread_mutex_unlock(store->mutex);
    index_clear(&added);
    if (loaded && origin)
        lines_warn(&report, origin, store->log);
    return loaded;
}

/* The file only grows, until a compaction puts another in its place. */
bool cache_refresh(cache *store)
{
    struct stat status;
    if (store->memory_only || stat(store->path, &status) != 0)
        return false;
    pthread_mutex_lock(store->mutex);
    size_t known = store->index.count, size = (size_t)status.st_size;
    size_t offset =
        status.st_ino == store->inode && size >= store->bytes_read ? store->bytes_read : 0;
    pthread_mutex_unlock(store->mutex);
    shared_file file;
    if (offset == size || handle_open(&file, store->path, O_RDONLY, 0) != 0)
        return false;
    char *bytes = NULL;
    size_t length = 0;
    int error = handle_read(&file, offset, &bytes, &length);
    handle_close(&file);
    /* The last line may be half written. */
    const char *end = error ? NULL : memrchr(bytes, '\n', length);
    length = end ? (size_t)(end + 1 - bytes) : 0;
    bool added = !error && add_text(store, &store->index, (text_span){bytes, length}, NULL);
    if (!error)
        free(bytes);
    pthread_mutex_lock(store->mutex);
    if (added) {
        store->inode = status.st_ino;
        store->bytes_read = offset + length;
    }
    bool has_news = store->index.count > known;
    pthread_mutex_unlock(store->mutex);
    return has_news;
}

kpick_status cache_add_shipped(cache *store, const char *path)
{
    char *bytes;
    size_t length;
    int error = file_read_unlocked(path, &bytes, &length);
    if (!error) {
        error = add_text(store, &store->shipped, (text_span){bytes, length}, path) ? 0 : ENOMEM;
        free(bytes);
    }
    if (error == ENOMEM)
        return error_no_memory("loading the shipped cache");
    if (error && strcmp(path, "/dev/null") != 0)
        log_message(store->log, KPICK_LOG_WARNING, "shipped cache %s is not used: %s", path,
                    file_error_text(error).text);
    return KPICK_OK;
}

kpick_status cache_import(cache *store, const char *text, size_t size)
{
    if (size > FILE_MAX_BYTES)
        return error_set(KPICK_ERROR_LIMIT, "the imported text is past the limit of 128 MiB");
    /* An embedded string's size often counts its NUL. */
    while (size > 0 && text[size - 1] == '\0')
        size--;
    if (size == 0)
        return KPICK_OK;
    if (lines_are_foreign((text_span){text, size}))
        return error_set(KPICK_ERROR_INVALID, "the imported text is no cache: %s",
                         file_error_text(FILE_FOREIGN).text);
    return add_text(store, &store->index, (text_span){text, size}, "imported from memory")
               ? KPICK_OK
               : error_no_memory("importing a cache");
}

kpick_status cache_export(cache *store, char **text, size_t *size)
{
    *size = 0;
    pthread_mutex_lock(store->mutex);
    *text = index_join(&store->index, &store->shipped, size);
    pthread_mutex_unlock(store->mutex);
    return *text ? KPICK_OK : error_no_memory("exporting the cache");
}

/* ---- Finding ------------------------------------------------------------------------------- */

static key_difference difference_in(cache *store, const cache_index *index,
                                    const cache_decision *key)
{
    size_t length = 0;
    pthread_mutex_lock(store->mutex);
    char *lines = index_join_shape(index, key_fingerprint(key), &length);
    pthread_mutex_unlock(store->mutex);
    key_difference difference = lines ? lookup_explain_miss((text_span){lines, length}, key)
                                      : (key_difference){"there is no memory to say why"};
    free(lines);
    return difference;
}

static void explain_miss(cache *store, const cache_decision *key)
{
    key_difference difference = difference_in(store, &store->index, key);
    if (!*difference.text)
        difference = difference_in(store, &store->shipped, key);
    log_message(store->log, KPICK_LOG_DEBUG, "%s %s: cache miss: %s", key->op,
                shape_text(key->shape, key->rank).text,
                *difference.text ? difference.text : "no entry has this op and shape");
}

/* A copy of the line that stands for a key, so that it is parsed without the lock. */
static kpick_status copy_line(cache *store, uint64_t key, char **copy, size_t *length)
{
    pthread_mutex_lock(store->mutex);
    text_span line = index_find(&store->index, (fingerprint){.key = key});
    if (line.length == 0)
        line = index_find(&store->shipped, (fingerprint){.key = key});
    *copy = line.length > 0 ? malloc(line.length) : NULL;
    if (*copy)
        memcpy(*copy, line.bytes, line.length);
    pthread_mutex_unlock(store->mutex);
    *length = line.length;
    if (line.length == 0)
        return KPICK_ERROR_NOT_FOUND;
    return *copy ? KPICK_OK : KPICK_ERROR_NO_MEMORY;
}

bool cache_find(cache *store, cache_decision *decision)
{
    char *copy;
    size_t length;
    kpick_status status = copy_line(store, key_fingerprint(decision).key, &copy, &length);
    if (status == KPICK_OK)
        status = lookup_outcome((text_span){copy, length}, decision);
    free(copy);
    if (status == KPICK_ERROR_NO_MEMORY)
        log_message(store->log, KPICK_LOG_WARNING, "%s %s: no memory to read the cached decision",
                    decision->op, shape_text(decision->shape, decision->rank).text);
    else if (status != KPICK_OK && decision->verdict != KPICK_PROVISIONAL &&
             log_wants(store->log, KPICK_LOG_DEBUG))
        explain_miss(store, decision);
    return status == KPICK_OK;
}

static bool find_kin_in(cache *store, const cache_index *index, cache_decision *decision)
{
    size_t length = 0;
    pthread_mutex_lock(store->mutex);
    char *lines = index_join_shape(index, key_fingerprint(decision), &length);
    pthread_mutex_unlock(store->mutex);
    bool found = lines && lookup_kin((text_span){lines, length}, decision);
    free(lines);
    return found;
}

bool cache_find_kin(cache *store, cache_decision *decision)
{
    return find_kin_in(store, &store->index, decision) ||
           find_kin_in(store, &store->shipped, decision);
}

bool cache_find_model(cache *store, const cache_decision *key, cache_model *out)
{
    *out = (cache_model){0};
    char *copy;
    size_t length;
    kpick_status status = copy_line(store, key_model_fingerprint(key).key, &copy, &length);
    if (status == KPICK_OK)
        status = lookup_model((text_span){copy, length}, key, out);
    free(copy);
    if (status == KPICK_ERROR_NO_MEMORY)
        log_message(store->log, KPICK_LOG_WARNING, "%s: no memory to read the cached model",
                    key->op);
    return status == KPICK_OK;
}

bool cache_may_have_shape(cache *store, const char *op, const int64_t *shape, size_t rank)
{
    return filter_may_have(&store->shapes, key_shape_hash(op, shape, rank));
}

static int compare_keys(const void *left_key, const void *right_key)
{
    uint64_t left = *(const uint64_t *)left_key, right = *(const uint64_t *)right_key;
    return (left > right) - (left < right);
}

/* Keys are hashes, so to sort them is to shuffle them, in the same way on every run. A key that
 * both indexes have comes twice. NULL, with a count of 0, for lack of memory. */
static uint64_t *sorted_keys(cache *store, uint64_t family, size_t *count)
{
    pthread_mutex_lock(store->mutex);
    size_t writable = index_list_family(&store->index, family, NULL);
    size_t total = writable + index_list_family(&store->shipped, family, NULL);
    uint64_t *keys = calloc(total + 1, sizeof *keys);
    if (keys) {
        index_list_family(&store->index, family, keys);
        index_list_family(&store->shipped, family, keys + writable);
    }
    pthread_mutex_unlock(store->mutex);
    *count = keys ? total : 0;
    if (keys)
        qsort(keys, total, sizeof *keys, compare_keys);
    return keys;
}

/* With `word`, the lines that hold it, and else up to `most` of the key's kin. */
static void visit_family(cache *store, const cache_decision *key, const char *word, size_t most,
                         void (*visit)(const cache_decision *found, void *user), void *user)
{
    size_t count;
    uint64_t *keys = sorted_keys(store, key_family(key), &count);
    parsed_entry entry = {0};
    for (size_t i = 0; i < count && most > 0; i++) {
        if (i > 0 && keys[i] == keys[i - 1])
            continue;
        char *copy;
        size_t length;
        if (copy_line(store, keys[i], &copy, &length) == KPICK_OK &&
            (!word || memmem(copy, length, word, strlen(word))) &&
            entry_parse(copy, length, &entry) == ENTRY_SOUND &&
            (word ? key_same_hardware : key_is_kin)(&entry.decision, key)) {
            most--;
            visit(&entry.decision, user);
        }
        free(copy);
    }
    entry_release(&entry);
    free(keys);
}

void cache_visit_decisions(cache *store, const cache_decision *key, size_t most,
                           void (*visit)(const cache_decision *found, void *user), void *user)
{
    visit_family(store, key, NULL, most, visit, user);
}

void cache_visit_rejections(cache *store, const cache_decision *key,
                            void (*visit)(const cache_decision *found, void *user), void *user)
{
    visit_family(store, key, "\"rejected\"", SIZE_MAX, visit, user);
}

void cache_visit_searches(cache *store, const cache_decision *key, search_visitor *visit,
                          void *user)
{
    size_t count;
    uint64_t *keys = sorted_keys(store, key_search_fingerprint(key).family, &count);
    parsed_entry entry = {0};
    for (size_t i = 0; i < count; i++) {
        char *copy;
        size_t length;
        if (copy_line(store, keys[i], &copy, &length) == KPICK_OK &&
            entry_parse(copy, length, &entry) == ENTRY_SEARCH && key_is_kin(&entry.decision, key) &&
            key_same_impls(&entry.decision, key))
            visit(entry.shape, &entry.search, entry.fields, user);
        free(copy);
    }
    entry_release(&entry);
    free(keys);
}

/* ---- Putting ------------------------------------------------------------------------------- */

/* Goes by way of the line, so that only what can be read back is ever written, and this process
 * finds just what a later one will. Gives what is wrong with the entry, or NULL. */
static const char *remember(cache *store, fingerprint print, const char *line)
{
    if (!line)
        return "does not fit in memory, or is not UTF-8";
    parsed_entry entry = {0};
    text_span text = {line, strcspn(line, "\n")};
    entry_kind kind = entry_parse(text.bytes, text.length, &entry);
    if (kind != ENTRY_DAMAGED && kind != ENTRY_NEWER) {
        filter_add(&store->shapes, print.shape);
        pthread_mutex_lock(store->mutex);
        size_t known = store->index.count;
        if (index_put(&store->index, print, text))
            store->superseded += store->index.count == known;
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
               store->superseded > SUPERSEDED_ALLOWANCE + store->index.count / 2 ||
               store->index.replaced_bytes > SUPERSEDED_BYTES_ALLOWANCE + store->index.bytes / 2;
    if (due)
        store->superseded = store->damaged = store->index.replaced_bytes = 0;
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

/* Takes the line. */
static void put(cache *store, const cache_decision *key, fingerprint print, char *line,
                const char *what)
{
    line = seal_line(line, print);
    const char *fault = remember(store, print, line);
    if (fault)
        log_message(store->log, KPICK_LOG_WARNING, "%s%s%s: not cached: the %s %s", key->op,
                    key->shape ? " " : "", key->shape ? shape_text(key->shape, key->rank).text : "",
                    what, fault);
    else if (!store->memory_only)
        write_line(store, line);
    free(line);
}

void cache_put(cache *store, const cache_decision *decision)
{
    put(store, decision, key_fingerprint(decision), entry_print(decision), "entry");
}

void cache_put_model(cache *store, const cache_decision *key, const cache_model *learned)
{
    put(store, &(cache_decision){.op = key->op}, key_model_fingerprint(key),
        entry_print_model(key, learned), "model");
}

void cache_put_search(cache *store, const cache_decision *key, const search_log *log,
                      const kpick_parameter *parameters)
{
    put(store, key, key_search_fingerprint(key), entry_print_search(key, log, parameters),
        "search");
}
