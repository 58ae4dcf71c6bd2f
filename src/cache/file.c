/* No line is lost to a compaction, even by a writer that gave up waiting for the lock. After it
 * writes, a writer checks that the path still leads to its file, and if not writes again. After it
 * swaps the files, a compactor carries over whatever reached the old one late. */
#include "cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cache/entry.h"

#define COPY_SUFFIX ".kpick-tmp"
#define ACCESS_LIST "system.posix_acl_access"

/* Each further attempt takes another whole compaction in the midst of one append. */
enum { MAX_APPEND_ATTEMPTS = 64, HEAD_BYTES = 64 };

static const text_span newline = {"\n", 1};

static int read_unless_foreign(const shared_file *file, char **bytes, size_t *length)
{
    int error = handle_read(file, 0, bytes, length);
    if (error || !lines_are_foreign((text_span){*bytes, *length}))
        return error;
    free(*bytes);
    *bytes = NULL;
    return FILE_FOREIGN;
}

int file_read_unlocked(const char *path, char **bytes, size_t *length)
{
    shared_file file;
    int error = handle_open(&file, path, O_RDONLY, 0);
    if (error)
        return error;
    error = read_unless_foreign(&file, bytes, length);
    handle_close(&file);
    return error;
}

int file_read(const char *path, char **bytes, size_t *length)
{
    shared_file file;
    int error = handle_open(&file, path, O_RDONLY, 0);
    if (error)
        return error;
    error = read_unless_foreign(&file, bytes, length);
    /* A line that is being written would pass for a damaged one. */
    if (!error && *length > 0 && (*bytes)[*length - 1] != '\n' &&
        handle_lock(&file, LOCK_OF_END_SHARED, true) == 0) {
        free(*bytes);
        error = read_unless_foreign(&file, bytes, length);
    }
    handle_close(&file);
    return error;
}

/* ---- Appending ----------------------------------------------------------------------------- */

static int make_parent_folders(const char *path)
{
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s", path) >= (int)sizeof folder)
        return ENAMETOOLONG;
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int error = mkdir(folder, 0777) == 0 ? 0 : errno;
        if (error && access(folder, F_OK) != 0)
            return error;
        *slash = '/';
    }
    return 0;
}

int file_open_to_append(shared_file *file, const char *path)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT;
    int error = handle_open(file, path, flags, 0666);
    if (error != ENOENT)
        return error;
    error = make_parent_folders(path);
    return error ? error : handle_open(file, path, flags, 0666);
}

/* The file may have become something else since it was loaded. Its start nearly always tells. */
static int check_is_cache(const shared_file *file)
{
    char head[HEAD_BYTES];
    ssize_t got = pread(file->descriptor, head, sizeof head, 0);
    if (got == 0 || (got == sizeof head && memcmp(head, ENTRY_START, strlen(ENTRY_START)) == 0 &&
                     !lines_are_foreign((text_span){head, sizeof head})))
        return 0;
    char *bytes;
    size_t length;
    int error = read_unless_foreign(file, &bytes, &length);
    free(bytes);
    return error;
}

static int append_line(const shared_file *file, text_span line)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return errno;
    if (status.st_size + (off_t)line.length >= (off_t)FILE_MAX_BYTES)
        return FILE_TOO_LARGE;
    int error = check_is_cache(file);
    char last;
    if (!error && status.st_size > 0 &&
        pread(file->descriptor, &last, 1, status.st_size - 1) == 1 && last != '\n')
        error = handle_write(file, newline);
    return error ? error : handle_write(file, line);
}

int file_append(const char *path, const char *line, bool *lock_is_stuck)
{
    for (int attempt = 0; attempt < MAX_APPEND_ATTEMPTS; attempt++) {
        shared_file file;
        int error = file_open_to_append(&file, path);
        if (error)
            return error;
        *lock_is_stuck = handle_lock(&file, LOCK_OF_END, !*lock_is_stuck) != 0;
        error = append_line(&file, (text_span){line, strlen(line)});
        bool replaced = !handle_is_at(&file, path);
        handle_close(&file);
        if (!replaced)
            return error;
    }
    return FILE_BUSY;
}

/* ---- Compacting ---------------------------------------------------------------------------- */

typedef struct {
    char path[PATH_MAX]; /* with no symbolic link, which a rename would replace */
    char access_list[4096];
    char copy_path[PATH_MAX + sizeof COPY_SUFFIX];
    file_editor *edit;
    void *user;
    shared_file original;
    shared_file copy;
    size_t copied; /* bytes of the original that are dealt with; always whole lines */
} compaction;

/* A last line with no newline may be in the midst of being written. */
static size_t whole_lines_length(const char *bytes, size_t length)
{
    const char *last = memrchr(bytes, '\n', length);
    return last ? (size_t)(last - bytes) + 1 : 0;
}

/* Fails where the swap would change who can reach the cache. */
static int copy_permissions(compaction *work)
{
    int from = work->original.descriptor;
    int to = work->copy.descriptor;
    struct stat status;
    if (fstat(from, &status) != 0)
        return errno;
    if (status.st_nlink > 1)
        return FILE_HARD_LINKED;
    if (fchown(to, status.st_uid, status.st_gid) != 0 || fchmod(to, status.st_mode & 07777) != 0)
        return errno;

    ssize_t size = fgetxattr(from, ACCESS_LIST, work->access_list, sizeof work->access_list);
    if (size >= 0)
        return fsetxattr(to, ACCESS_LIST, work->access_list, (size_t)size, 0) == 0 ? 0 : errno;
    if (errno != ENODATA && errno != ENOTSUP)
        return errno;
    fremovexattr(to, ACCESS_LIST); /* the folder may have given the copy one */
    return 0;
}

static int copy_compacted(compaction *work)
{
    char *bytes;
    size_t length;
    int error = read_unless_foreign(&work->original, &bytes, &length);
    if (error)
        return error;
    work->copied = whole_lines_length(bytes, length);
    char *compacted = work->edit((text_span){bytes, work->copied}, &length, work->user);
    free(bytes);
    if (!compacted)
        return ENOMEM;
    error = length > FILE_MAX_BYTES ? FILE_TOO_LARGE
                                    : handle_write(&work->copy, (text_span){compacted, length});
    free(compacted);
    /* Or a power cut could leave the name on an empty file. */
    if (!error && fdatasync(work->copy.descriptor) != 0)
        error = errno;
    return error;
}

static int copy_late_lines(compaction *work)
{
    char *bytes;
    size_t length;
    int error = handle_read(&work->original, work->copied, &bytes, &length);
    if (error)
        return error;
    length = whole_lines_length(bytes, length);
    error = handle_write(&work->copy, (text_span){bytes, length});
    work->copied += length;
    free(bytes);
    return error;
}

static int swap_in_copy(compaction *work)
{
    int error = handle_lock(&work->original, LOCK_OF_END, true);
    if (!error)
        error = copy_late_lines(work);
    /* Nobody may compact the copy in its turn until the last late line is in it. */
    if (!error)
        error = handle_lock(&work->copy, LOCK_OF_COMPACTION, false);
    if (error)
        return error;
    if (!handle_is_at(&work->original, work->path) || !handle_is_at(&work->copy, work->copy_path))
        return FILE_BUSY;
    if (rename(work->copy_path, work->path) != 0)
        return errno;
    return copy_late_lines(work);
}

static int replace_original(compaction *work)
{
    /* One name, used under the lock, so that killed compactions leave one stray file at most. */
    snprintf(work->copy_path, sizeof work->copy_path, "%s" COPY_SUFFIX, work->path);
    unlink(work->copy_path);
    int error =
        handle_open(&work->copy, work->copy_path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL, 0600);
    if (error)
        return error;
    error = copy_permissions(work);
    if (!error)
        error = copy_compacted(work);
    if (!error)
        error = swap_in_copy(work);
    if (error && handle_is_at(&work->copy, work->copy_path))
        unlink(work->copy_path);
    handle_close(&work->copy);
    return error;
}

int file_rewrite(const char *path, file_editor *edit, void *user)
{
    /* On the heap, since the caller's thread may have little stack. */
    compaction *work = calloc(1, sizeof *work);
    if (!work)
        return ENOMEM;
    work->edit = edit;
    work->user = user;
    int error =
        realpath(path, work->path) ? handle_open(&work->original, work->path, O_RDWR, 0) : errno;
    if (!error) {
        error = handle_lock(&work->original, LOCK_OF_COMPACTION, false);
        if (!error)
            error = handle_is_at(&work->original, work->path) ? replace_original(work) : FILE_BUSY;
        handle_close(&work->original);
    }
    free(work);
    return error;
}

static char *compacted_text(text_span text, size_t *length, void *user)
{
    (void)user;
    return lines_compact(text, length);
}

int file_compact(const char *path)
{
    return file_rewrite(path, compacted_text, NULL);
}

/* ---- Errors -------------------------------------------------------------------------------- */

static const char *describe(int error, char *space, size_t size)
{
    switch (error) {
    case FILE_NOT_REGULAR:
        return "it is not a regular file";
    case FILE_TOO_LARGE:
        return "it has reached the limit of 128 MiB";
    case FILE_FOREIGN:
        return "line 1 is not an entry of a kpick cache (JSON Lines in UTF-8)";
    case FILE_BUSY:
        return "another process is changing it";
    case FILE_HARD_LINKED:
        return "it has more than one hard link";
    default:
#ifdef __GLIBC__
        return strerror_r(error, space, size);
#else
        return strerror_r(error, space, size) == 0 ? space : "unknown error";
#endif
    }
}

file_error_string file_error_text(int error)
{
    file_error_string out;
    char space[sizeof out.text];
    snprintf(out.text, sizeof out.text, "%s", describe(error, space, sizeof space));
    return out;
}
