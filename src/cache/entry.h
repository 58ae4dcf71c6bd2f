/* One line of a cache: a decision, a model or a search, to JSON and back. docs/formats.md defines
 * the format.
 */
#ifndef KPICK_CACHE_ENTRY_H
#define KPICK_CACHE_ENTRY_H

#include "cache/cache.h"

enum { DECISION_FORMAT = 1, MODEL_FORMAT = 2 };
/* How every entry that kpick writes begins, in every format. */
#define ENTRY_START "{\"kpick_cache\":"
#define MODEL_START ENTRY_START "2,\"kind\":\"model\""
#define SEARCH_START ENTRY_START "2,\"kind\":\"search\""
#define ENTRY_MAX_BYTES ((size_t)8 << 20)

typedef enum {
    ENTRY_SOUND, /* a decision */
    ENTRY_MODEL, /* and sound */
    ENTRY_SEARCH,
    ENTRY_NEWER, /* not ours to use or to drop */
    ENTRY_DAMAGED,
    ENTRY_NO_MEMORY /* says nothing about the line */
} entry_kind;

typedef struct {
    cache_decision decision; /* or the others' key; its impls are in order of name */
    cache_model model;       /* its costs name each impl by its place */
    const char *fault;       /* static words that follow "line 7", if newer or damaged */
    int64_t shape[KPICK_MAX_RANK];
    search_log search;
    json_t *fields;
    entry_kind claimed; /* by the line, whether or not it is sound */
} parsed_entry;

/* *entry starts as all zero, and can take line after line. A line has no space around it.
 * Call entry_release after the last, whatever its kind. */
entry_kind entry_parse(const char *line, size_t length, parsed_entry *entry);
void entry_release(parsed_entry *entry);

/* The line, with its newline, for you to free. NULL for lack of memory or for broken UTF-8. */
char *entry_print(const cache_decision *decision);
char *entry_print_model(const cache_decision *key, const cache_model *learned);
char *entry_print_search(const cache_decision *key, const search_log *log,
                         const kpick_parameter *parameters);

/* These order cache_impl by name, and best first, for qsort and bsearch. */
int entry_compare_impl_names(const void *left, const void *right);
int entry_compare_places(const void *left, const void *right);

#endif
