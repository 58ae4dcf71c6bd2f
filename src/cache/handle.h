/* An open regular file that other threads and processes use too. Functions that return int give 0,
 * an errno value or a FILE_ code. */
#ifndef KPICK_CACHE_HANDLE_H
#define KPICK_CACHE_HANDLE_H

#include <sys/types.h>

#include "cache/lines.h"

#define FILE_MAX_BYTES ((size_t)128 << 20)

enum {
    FILE_NOT_REGULAR = -1,
    FILE_TOO_LARGE = -2,
    FILE_FOREIGN = -3,
    FILE_BUSY = -4,
    FILE_HARD_LINKED = -5
};

typedef enum {
    LOCK_OF_END,        /* brief: held to append, and to swap in a compacted file */
    LOCK_OF_END_SHARED, /* the same lock, for a reader */
    LOCK_OF_COMPACTION  /* long: nobody waits for it */
} file_lock;

/* It must stay at one address until it is closed. A forked child closes its copy at once. */
typedef struct shared_file {
    int descriptor;
    int cancel_state;
    struct shared_file *next;
} shared_file;

int handle_open(shared_file *file, const char *path, int flags, mode_t mode);

/* Releases its locks. */
void handle_close(shared_file *file);

/* With `patient`, tries for up to 100 ms of real time. */
int handle_lock(const shared_file *file, file_lock lock, bool patient);

/* Whether the path still leads to this file. */
bool handle_is_at(const shared_file *file, const char *path);

/* From the offset to the end, for you to free. */
int handle_read(const shared_file *file, size_t offset, char **bytes, size_t *length);

/* Raises no signal at the limit on file size. */
int handle_write(const shared_file *file, text_span text);

#endif
