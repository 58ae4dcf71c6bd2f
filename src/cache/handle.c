#include "cache/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/monotonic.h"
#include "support/size_signal.h"

enum { LOCK_PATIENCE_NS = 100000000, FIRST_PAUSE_NS = 50000, LONGEST_PAUSE_NS = 4000000 };

/* A child shares its parent's locks through the descriptors that it inherits, and would keep them
 * alive if the parent were killed. The mutex spans open and close so that the list is exact at a
 * fork, and so is not from the pool, where it could hold up dispatch. */
static pthread_mutex_t open_files_mutex = PTHREAD_MUTEX_INITIALIZER;
static shared_file *open_files;

static void lock_open_files(void)
{
    pthread_mutex_lock(&open_files_mutex);
}

static void unlock_open_files(void)
{
    pthread_mutex_unlock(&open_files_mutex);
}

static void close_inherited_files(void)
{
    for (; open_files; open_files = open_files->next)
        close(open_files->descriptor);
    unlock_open_files();
}

/* At load time, since a fork during a lazy setup could leave the child with two sets of hooks. */
__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(lock_open_files, unlock_open_files, close_inherited_files);
}

int handle_open(shared_file *file, const char *path, int flags, mode_t mode)
{
    /* Merely opening a FIFO or a device can block, or act on whatever is behind it. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : FILE_NOT_REGULAR;

    /* A cancelled thread would leave its handle in the list. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &file->cancel_state);
    lock_open_files();
    file->descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, mode);
    int error = errno;
    if (file->descriptor >= 0) {
        file->next = open_files;
        open_files = file;
    }
    unlock_open_files();
    if (file->descriptor < 0) {
        pthread_setcancelstate(file->cancel_state, NULL);
        return error ? error : EIO;
    }
    if (fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return 0;
    handle_close(file);
    return FILE_NOT_REGULAR;
}

void handle_close(shared_file *file)
{
    /* Closing is not enough: a child of posix_spawn holds a copy until its exec. */
    struct flock everything = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
    fcntl(file->descriptor, F_OFD_SETLK, &everything);

    lock_open_files();
    shared_file **link = &open_files;
    while (*link && *link != file)
        link = &(*link)->next;
    if (*link) {
        *link = file->next;
        close(file->descriptor);
    }
    unlock_open_files();
    pthread_setcancelstate(file->cancel_state, NULL);
}

/* Locks of the open file, unlike those of the process, keep its threads apart too. */
static int try_lock(const shared_file *file, file_lock lock)
{
    struct flock byte = {
        .l_type = lock == LOCK_OF_END_SHARED ? F_RDLCK : F_WRLCK,
        .l_whence = SEEK_SET,
        .l_start = lock == LOCK_OF_COMPACTION ? 1 : 0,
        .l_len = 1,
    };
    if (fcntl(file->descriptor, F_OFD_SETLK, &byte) == 0)
        return 0;
    return errno == EAGAIN || errno == EACCES || errno == EINTR ? FILE_BUSY : errno;
}

int handle_lock(const shared_file *file, file_lock lock, bool patient)
{
    int error = try_lock(file, lock);
    if (error != FILE_BUSY || !patient)
        return error;
    uint64_t deadline_ns = monotonic_ns() + LOCK_PATIENCE_NS;
    struct timespec interval = {.tv_nsec = FIRST_PAUSE_NS};
    while (error == FILE_BUSY && monotonic_ns() < deadline_ns) {
        nanosleep(&interval, NULL);
        if (interval.tv_nsec * 2 <= LONGEST_PAUSE_NS)
            interval.tv_nsec *= 2;
        error = try_lock(file, lock);
    }
    return error;
}

bool handle_is_at(const shared_file *file, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(file->descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

int handle_read(const shared_file *file, size_t offset, char **bytes, size_t *length)
{
    *bytes = NULL;
    *length = 0;
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return errno;
    if (status.st_size > (off_t)FILE_MAX_BYTES)
        return FILE_TOO_LARGE;
    if ((size_t)status.st_size < offset)
        return FILE_BUSY; /* someone has emptied it since the last read */

    size_t wanted = (size_t)status.st_size - offset;
    char *buffer = malloc(wanted + 1);
    if (!buffer)
        return ENOMEM;
    size_t got = 0;
    while (got < wanted) {
        ssize_t count = pread(file->descriptor, buffer + got, wanted - got, (off_t)(offset + got));
        if (count == 0)
            break;
        if (count > 0) {
            got += (size_t)count;
        } else if (errno != EINTR) {
            int error = errno;
            free(buffer);
            return error;
        }
    }
    *bytes = buffer;
    *length = got;
    return 0;
}

static int write_all(int descriptor, text_span text)
{
    for (size_t written = 0; written < text.length;) {
        ssize_t count = write(descriptor, text.bytes + written, text.length - written);
        if (count > 0)
            written += (size_t)count;
        else if (count == 0)
            return ENOSPC;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int handle_write(const shared_file *file, text_span text)
{
    sigset_t usual = size_signal_block();
    int error = write_all(file->descriptor, text);
    size_signal_restore(&usual, error);
    return error;
}
