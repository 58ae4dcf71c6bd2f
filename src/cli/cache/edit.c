/* kpick cache merge, prune and clear. Each is a function from the cache's text to its new text,
 * which is swapped in as a compaction's is. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/entry.h"
#include "cache/file.h"
#include "cli/base/children.h"
#include "cli/base/output.h"
#include "cli/cache/local_devices.h"
#include "cli/cache/read.h"
#include "cli/cache/request.h"

/* How long to wait for another process's compaction. */
enum { MAX_ATTEMPTS = 40, PAUSE_NS = 50000000 };

typedef struct {
    size_t entries; /* afterwards, with models and those of a newer kpick */
    size_t added;
    size_t replaced;
    size_t dropped;
    size_t superseded;
    size_t damaged;
} edit_counts;

typedef struct {
    const cache_request *request;
    bool drops_all;
    local_devices devices;
    cache_index incoming;
    /* These start afresh in each attempt. */
    cache_index result;
    edit_counts counts;
} cache_edit;

static bool is_selected(const cache_edit *edit, const cache_decision *decision)
{
    const cache_request *request = edit->request;
    return (!request->op || strcmp(request->op, decision->op) == 0) &&
           (!request->other_devices || !local_devices_include(&edit->devices, decision->device));
}

static bool keep_unless_selected(fingerprint print, text_span line, void *user)
{
    cache_edit *edit = user;
    bool drops = edit->drops_all;
    if (edit->request->op || edit->request->other_devices) {
        parsed_entry entry = {0};
        entry_kind kind = entry_parse(line.bytes, line.length, &entry);
        drops = (kind == ENTRY_SOUND || kind == ENTRY_MODEL || kind == ENTRY_SEARCH) &&
                is_selected(edit, &entry.decision);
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
    edit->counts = (edit_counts){.superseded = report.superseded, .damaged = report.damaged};
    whole = whole && index_each(&before, keep_unless_selected, edit) &&
            index_each(&edit->incoming, add_incoming, edit);
    edit->counts.entries = edit->result.count;
    char *edited = whole ? index_join(&edit->result, NULL, length) : NULL;
    index_clear(&before);
    index_clear(&edit->result);
    return edited;
}

static int rehearse(cache_edit *edit)
{
    char *bytes = NULL;
    size_t length = 0;
    int error = file_read(edit->request->path, &bytes, &length);
    if (error && error != ENOENT)
        return error;
    char *edited = edited_text((text_span){bytes, length}, &length, edit);
    error = edited ? 0 : ENOMEM;
    free(edited);
    free(bytes);
    return error;
}

static int apply(cache_edit *edit)
{
    /* This creates the file, and ends a last line that would otherwise pass for half written. A
     * full file can still shrink. */
    bool lock_is_stuck = false;
    int error = file_append(edit->request->path, "", &lock_is_stuck);
    if (error && error != FILE_TOO_LARGE)
        return error;
    for (int attempt = 1;; attempt++) {
        error = file_rewrite(edit->request->path, edited_text, edit);
        if (error != FILE_BUSY || attempt == MAX_ATTEMPTS)
            return error;
        sleep_ns(PAUSE_NS);
    }
}

static void print_counts(const cache_request *request, edit_counts counts)
{
    if (request->json) {
        print_json(json_pack("{s:i, s:o, s:b, s:I, s:I, s:I, s:I, s:I, s:I}", "kpick_cache_edit", 1,
                             "cache", json_from_text(request->path), "dry_run", request->dry_run,
                             "entries", (json_int_t)counts.entries, "added",
                             (json_int_t)counts.added, "replaced", (json_int_t)counts.replaced,
                             "dropped", (json_int_t)counts.dropped, "superseded",
                             (json_int_t)counts.superseded, "damaged", (json_int_t)counts.damaged));
        return;
    }
    print_line(COLOUR_BOLD, "%s %s %zu %s", request->path,
               request->dry_run ? "is unchanged; it would hold" : "now holds", counts.entries,
               counts.entries == 1 ? "entry" : "entries");
    const struct {
        const char *label;
        size_t count;
    } rows[] = {
        {"entries added", counts.added},           {"entries replaced", counts.replaced},
        {"entries dropped", counts.dropped},       {"superseded lines dropped", counts.superseded},
        {"damaged lines dropped", counts.damaged},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (rows[i].count > 0)
            print_line(COLOUR_NONE, "  %-24s %6zu", rows[i].label, rows[i].count);
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static exit_status carry_out(cache_edit *edit)
{
    const cache_request *request = edit->request;
    bool has_nothing_to_do = !request->sources[0] && is_missing(request->path);
    int error = request->dry_run || has_nothing_to_do ? rehearse(edit) : apply(edit);
    if (has_nothing_to_do && !request->is_default_path && !edit->drops_all)
        error = ENOENT;
    if (error)
        complain("cannot change \"%s\": %s", request->path, file_error_text(error).text);
    else
        print_counts(request, edit->counts);
    return error ? EXIT_USAGE : EXIT_HOLDS;
}

exit_status merge_caches(const cache_request *request)
{
    cache_edit edit = {.request = request};
    lines_report report;
    bool ready = true;
    for (char **source = request->sources; ready && *source; source++)
        ready = read_cache_file(*source, false, &edit.incoming, &report);
    exit_status status = ready ? carry_out(&edit) : EXIT_USAGE;
    index_clear(&edit.incoming);
    return status;
}

exit_status prune_cache(const cache_request *request)
{
    cache_edit edit = {.request = request};
    bool ready = !request->other_devices || local_devices_find(&edit.devices);
    exit_status status = ready ? carry_out(&edit) : EXIT_FAILED;
    local_devices_free(&edit.devices);
    return status;
}

exit_status clear_cache(const cache_request *request)
{
    return carry_out(&(cache_edit){.request = request, .drops_all = true});
}
