/* Listing and editing a cache file. An edit is a function from its text to its new text, which is
 * swapped in as a compaction's is. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cache/entry.h"
#include "cache/file.h"
#include "cache/lines.h"
#include "cache/listing.h"
#include "support/error.h"
#include "support/sized.h"

static kpick_status refuse(const char *action, const char *path, int error)
{
    kpick_status status = error == ENOENT   ? KPICK_ERROR_NOT_FOUND
                          : error == ENOMEM ? KPICK_ERROR_NO_MEMORY
                                            : KPICK_ERROR_INVALID;
    return error_set(status, "cannot %s \"%.1000s\": %s", action, path,
                     file_error_text(error).text);
}

static kpick_status read_into(cache_index *index, const char *path, lines_report *report)
{
    char *bytes;
    size_t length;
    int error = file_read(path, &bytes, &length);
    if (error)
        return refuse("read", path, error);
    bool is_whole = lines_load((text_span){bytes, length}, index, report);
    free(bytes);
    lines_warn(report, path, &(logger){.level = KPICK_LOG_WARNING});
    return is_whole ? KPICK_OK : refuse("read", path, ENOMEM);
}

static kpick_status deliver(kpick_status status, kpick_cache_counts *out,
                            const kpick_cache_counts *counts)
{
    return status || !out ? status : SIZED_WRITE(kpick_cache_counts, out, entries, counts);
}

kpick_status kpick_cache_list(const char *path,
                              void (*visit)(const char *kind, const char *json, void *user),
                              void *user, kpick_cache_counts *counts)
{
    if (!path || !visit)
        return error_null(__func__, path ? "visit" : "path");
    cache_index index = {0};
    lines_report report = {0};
    kpick_status status = read_into(&index, path, &report);
    if (status == KPICK_OK && !listing_visit(&index, visit, user))
        status = refuse("list", path, ENOMEM);
    kpick_cache_counts found = {
        0, index.count, report.newer, report.superseded, report.damaged, 0, 0, 0};
    index_clear(&index);
    return deliver(status, counts, &found);
}

typedef struct {
    kpick_cache_changes changes;
    cache_index incoming;
    /* These start afresh in each attempt. */
    cache_index result;
    kpick_cache_counts counts;
} cache_edit;

static bool keep_unless_dropped(fingerprint print, text_span line, void *user)
{
    cache_edit *edit = user;
    bool drops = edit->changes.flags & KPICK_CACHE_CLEAR;
    if (!drops && edit->changes.drops) {
        parsed_entry entry = {0};
        entry_kind kind = entry_parse(line.bytes, line.length, &entry);
        drops = kind < ENTRY_NEWER &&
                edit->changes.drops(entry.decision.op, entry.decision.device, edit->changes.user);
        entry_release(&entry);
        if (kind == ENTRY_NO_MEMORY)
            return false;
    }
    edit->counts.dropped += drops;
    return drops || index_put(&edit->result, print, line);
}

static bool add_incoming(fingerprint print, text_span line, void *user)
{
    cache_edit *edit = user;
    text_span known = index_find(&edit->result, print);
    if (known.length == line.length && memcmp(known.bytes, line.bytes, line.length) == 0)
        return true;
    edit->counts.added += known.length == 0;
    edit->counts.replaced += known.length > 0;
    return index_put(&edit->result, print, line);
}

static char *edited_text(text_span text, size_t *length, void *user)
{
    cache_edit *edit = user;
    cache_index before = {0};
    lines_report report;
    bool whole = lines_load(text, &before, &report);
    edit->counts = (kpick_cache_counts){
        .newer = report.newer, .superseded = report.superseded, .damaged = report.damaged};
    whole = whole && index_each(&before, keep_unless_dropped, edit) &&
            index_each(&edit->incoming, add_incoming, edit);
    edit->counts.entries = edit->result.count;
    char *edited = whole ? index_join(&edit->result, NULL, length) : NULL;
    index_clear(&before);
    index_clear(&edit->result);
    return edited;
}

static int rehearse(const char *path, cache_edit *edit)
{
    char *bytes = NULL;
    size_t length = 0;
    int error = file_read(path, &bytes, &length);
    if (error && error != ENOENT)
        return error;
    char *edited = edited_text((text_span){bytes, length}, &length, edit);
    error = edited ? 0 : ENOMEM;
    free(edited);
    free(bytes);
    return error;
}

static int apply(const char *path, cache_edit *edit)
{
    /* How long to wait for another process's compaction. */
    enum { MAX_ATTEMPTS = 40, PAUSE_NS = 50000000 };
    /* This creates the file, and ends a last line that would otherwise pass for half written. A
     * full file can still shrink. */
    bool lock_is_stuck = false;
    int error = file_append(path, "", &lock_is_stuck);
    if (error && error != FILE_TOO_LARGE)
        return error;
    for (int attempt = 1;; attempt++) {
        error = file_rewrite(path, edited_text, edit);
        if (error != FILE_BUSY || attempt == MAX_ATTEMPTS)
            return error;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

kpick_status kpick_cache_edit(const char *path, const kpick_cache_changes *changes,
                              kpick_cache_counts *counts)
{
    cache_edit edit = {0};
    kpick_status status = path ? SIZED_READ(kpick_cache_changes, changes, flags, &edit.changes)
                               : error_null(__func__, "path");
    if (status == KPICK_OK && edit.changes.flags > (KPICK_CACHE_CLEAR | KPICK_CACHE_DRY_RUN))
        status = error_set(KPICK_ERROR_INVALID,
                           "kpick_cache_changes.flags has a bit that this version lacks");
    /* Before anything changes. */
    status = deliver(status, counts, &edit.counts);
    const char *const *sources = edit.changes.sources;
    for (size_t i = 0; status == KPICK_OK && sources && sources[i]; i++)
        status = read_into(&edit.incoming, sources[i], &(lines_report){0});
    if (status == KPICK_OK) {
        bool has_nothing_to_do =
            !(sources && *sources) && access(path, F_OK) != 0 && errno == ENOENT;
        int error = edit.changes.flags & KPICK_CACHE_DRY_RUN || has_nothing_to_do
                        ? rehearse(path, &edit)
                        : apply(path, &edit);
        status = error ? refuse("change", path, error) : KPICK_OK;
    }
    index_clear(&edit.incoming);
    return deliver(status, counts, &edit.counts);
}
