#include "cache/lines.h"

#include <string.h>

#include "cache/entry.h"
#include "cache/key.h"
#include "cache/seal.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* ---- Splitting ----------------------------------------------------------------------------- */

static bool starts_with(text_span text, const char *start)
{
    return text.length >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

static const char *find_in(text_span text, const char *part)
{
    return memmem(text.bytes, text.length, part, strlen(part));
}

static text_span after(text_span text, size_t skipped)
{
    return (text_span){text.bytes + skipped, text.length - skipped};
}

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Any line may have a byte-order mark, since caches can be joined with cat. */
static text_span trimmed(text_span text)
{
    if (starts_with(text, BYTE_ORDER_MARK))
        text = after(text, strlen(BYTE_ORDER_MARK));
    while (text.length > 0 && is_space(text.bytes[0]))
        text = after(text, 1);
    while (text.length > 0 && is_space(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

static text_span take_line(text_span *rest)
{
    const char *newline = memchr(rest->bytes, '\n', rest->length);
    text_span line = {rest->bytes, newline ? (size_t)(newline - rest->bytes) + 1 : rest->length};
    *rest = after(*rest, line.length);
    return trimmed(line);
}

/* Takes the text up to where the next entry starts. */
static text_span take_piece(text_span *rest)
{
    const char *next = find_in(after(*rest, 1), ENTRY_START);
    text_span piece = {rest->bytes, next ? (size_t)(next - rest->bytes) : rest->length};
    *rest = after(*rest, piece.length);
    return trimmed(piece);
}

/* ---- Telling a cache from other files ------------------------------------------------------ */

static bool is_cut_entry_start(text_span text)
{
    return text.length <= strlen(ENTRY_START) && memcmp(text.bytes, ENTRY_START, text.length) == 0;
}

/* There are two signs, so that damage to either leaves the other. */
static bool resembles_entry(text_span line)
{
    static const char field[] = "\"kpick_cache\"";
    const char *found = starts_with(line, "{") ? find_in(line, field) : NULL;
    if (found) {
        text_span value = trimmed(after(line, (size_t)(found - line.bytes) + strlen(field)));
        value = starts_with(value, ":") ? trimmed(after(value, 1)) : (text_span){0};
        if (value.length > 0 && value.bytes[0] >= '1' && value.bytes[0] <= '9')
            return true;
    }
    return find_in(line, "],\"verdict\":\"") && find_in(line, "\",\"impls\":[[\"");
}

/* As a power cut can leave a file. True of an empty line too. */
static bool is_all_nul(text_span line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.bytes[i] != '\0')
            return false;
    return true;
}

bool lines_are_foreign(text_span text)
{
    text = trimmed(text);
    if (is_cut_entry_start(text))
        return false;
    text_span rest = text;
    text_span first = take_line(&rest);
    /* Much JSON starts with a line of one brace. */
    if (resembles_entry(first) || (first.length > strlen("{\"") && is_cut_entry_start(first)))
        return false;

    /* Notes that quote an entry are foreign; a cache with a ruined first line is not. */
    ptrdiff_t lead_of_entries = 0;
    while (text.length > 0) {
        text_span line = take_line(&text);
        if (!is_all_nul(line))
            lead_of_entries += resembles_entry(line) ? 1 : -1;
    }
    return lead_of_entries < 0;
}

/* ---- Loading ------------------------------------------------------------------------------- */

typedef struct {
    cache_index *index;
    lines_report report;
    parsed_entry entry;
    size_t line_number;
} loader;

static entry_kind keep_sound(loader *load, fingerprint print, text_span text)
{
    size_t known = load->index->count;
    if (!index_put(load->index, print, text))
        return ENTRY_NO_MEMORY;
    if (load->index->count == known)
        load->report.superseded++;
    else
        load->report.used++;
    return ENTRY_SOUND;
}

/* Its key is unknown, so only a copy of itself replaces it. */
static entry_kind keep_newer(loader *load, text_span text)
{
    uint64_t hash = hash_bytes(0, text.bytes, text.length);
    load->report.newer++;
    return index_put(load->index, (fingerprint){hash, hash, 0}, text) ? ENTRY_NEWER
                                                                      : ENTRY_NO_MEMORY;
}

static entry_kind load_entry(loader *load, text_span text)
{
    fingerprint print;
    if (seal_holds(text, &print))
        return keep_sound(load, print, text);

    entry_kind kind = entry_parse(text.bytes, text.length, &load->entry);
    if (kind == ENTRY_SOUND)
        kind = keep_sound(load, key_fingerprint(&load->entry.decision), text);
    else if (kind == ENTRY_MODEL)
        kind = keep_sound(load, key_model_fingerprint(&load->entry.decision), text);
    else if (kind == ENTRY_SEARCH)
        kind = keep_sound(load, key_search_fingerprint(&load->entry.decision), text);
    else if (kind == ENTRY_NEWER)
        kind = keep_newer(load, text);
    if (load->entry.fault && !load->report.first_fault) {
        load->report.first_fault = load->entry.fault;
        load->report.first_unused_line = load->line_number;
    }
    return kind;
}

static bool load_line(loader *load, text_span line)
{
    entry_kind kind = load_entry(load, line);
    if (kind != ENTRY_DAMAGED)
        return kind != ENTRY_NO_MEMORY;
    load->report.damaged++;

    /* A lost newline joins sound entries to each other, or to the damage before them. */
    if (line.length > ENTRY_MAX_BYTES || !find_in(after(line, 1), ENTRY_START))
        return true;
    while (line.length > 0)
        if (load_entry(load, take_piece(&line)) == ENTRY_NO_MEMORY)
            return false;
    return true;
}

bool lines_load(text_span text, cache_index *index, lines_report *report)
{
    loader load = {.index = index};
    bool loaded = true;
    while (loaded && text.length > 0) {
        text_span line = take_line(&text);
        load.line_number++;
        loaded = line.length == 0 || load_line(&load, line);
    }
    entry_release(&load.entry);
    *report = load.report;
    return loaded;
}

void lines_warn(const lines_report *report, const char *origin, const logger *log)
{
    if (report->first_fault)
        log_message(log, KPICK_LOG_WARNING,
                    "cache %s: line %zu %s (entries: %zu used, %zu damaged, %zu newer and kept)",
                    origin, report->first_unused_line, report->first_fault, report->used,
                    report->damaged, report->newer);
}

char *lines_compact(text_span text, size_t *length)
{
    cache_index index = {0};
    lines_report report;
    char *compacted = lines_load(text, &index, &report) ? index_join(&index, NULL, length) : NULL;
    index_clear(&index);
    return compacted;
}
