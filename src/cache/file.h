/* Reading, appending to and rewriting a cache file that other processes share. Each function opens
 * the path afresh, and gives 0 or an error of handle.h.
 *
 * Locks are on the file's open description: byte 0 to append or rename, byte 1 to compact.
 * Appends are not synced, so a power cut can lose the latest. A rewrite keeps symbolic links,
 * the owner, the mode and the access list; where it could not, the file is only appended to. */
#ifndef KPICK_CACHE_FILE_H
#define KPICK_CACHE_FILE_H

#include "cache/handle.h"

/* The whole text, for you to free. Changes nothing. */
int file_read(const char *path, char **bytes, size_t *length);

/* The same for a file that has no writers. */
int file_read_unlocked(const char *path, char **bytes, size_t *length);

/* Creates the file and its folders if need be. You close it. */
int file_open_to_append(shared_file *file, const char *path);

/* Creates the file and its folders if need be. *lock_is_stuck carries over from call to call, so
 * that a lock which never comes free is waited for only once. */
int file_append(const char *path, const char *line, bool *lock_is_stuck);

/* Gives a file's new text, for the caller to free; NULL for lack of memory. */
typedef char *file_editor(text_span text, size_t *length, void *user);

/* Swaps in what the editor makes of the file's whole lines, followed by those appended meanwhile.
 */
int file_rewrite(const char *path, file_editor *edit, void *user);

/* Swaps in a copy with no superseded or damaged lines. */
int file_compact(const char *path);

typedef struct {
    char text[96];
} file_error_string;

file_error_string file_error_text(int error);

#endif
