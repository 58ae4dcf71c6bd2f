#include "measure/stall.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/lock.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

/* Further threads open the file for each reading, which costs several times as much. */
enum { MAX_KEEPERS = 256, NO_FILE = -1 };

/* No program would open a file to read with all of these, and they do nothing to this one. */
enum { MARK = O_APPEND | O_DSYNC | O_NONBLOCK };

/* A thread's open counter. Only that thread reads it without the lock. */
typedef struct {
    bool is_taken;
    atomic_int file;
    dev_t device;
    ino_t inode;
} keeper;

static keeper keepers[MAX_KEEPERS];
static size_t holders;
static pthread_mutex_t *lock;
static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_exit_key;
static bool hooks_installed;

static _Thread_local keeper *own;
static _Thread_local struct {
    uint64_t total;
    long switches; /* counted just before the total was read */
    bool known, is_absent;
} latest;

typedef struct {
    int error, cancel_state;
} callers_state;

/* Opening, reading and closing a file are cancellation points, and may set errno. */
static callers_state shield(void)
{
    callers_state saved = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    return saved;
}

static void unshield(callers_state saved)
{
    pthread_setcancelstate(saved.cancel_state, NULL);
    errno = saved.error;
}

/* The application may have closed it, and the number may now be one of its own files. */
static bool is_marked(int file)
{
    int flags = file < 0 ? -1 : fcntl(file, F_GETFL);
    return flags >= 0 && (flags & (O_ACCMODE | MARK)) == (O_RDONLY | MARK);
}

/* Asking which file it is costs too much for each reading, but a wrong close would do harm. */
static void close_counter(keeper *kept)
{
    int file = atomic_exchange(&kept->file, NO_FILE);
    callers_state saved = shield();
    struct stat about;
    if (is_marked(file) && fstat(file, &about) == 0 && about.st_ino == kept->inode &&
        about.st_dev == kept->device)
        close(file);
    unshield(saved);
}

static void close_counters(void)
{
    for (size_t i = 0; i < MAX_KEEPERS; i++)
        if (keepers[i].is_taken)
            close_counter(&keepers[i]);
}

static void end_thread(void *unused)
{
    (void)unused;
    if (!own)
        return;
    pthread_mutex_lock(lock);
    close_counter(own);
    own->is_taken = false;
    pthread_mutex_unlock(lock);
    own = NULL;
}

/* The inherited files describe the parent's threads. */
static void enter_child(void)
{
    close_counters();
    for (size_t i = 0; i < MAX_KEEPERS; i++)
        keepers[i].is_taken = false;
    own = NULL;
    latest.known = false;
}

static void install_hooks(void)
{
    lock = lock_from_pool();
    hooks_installed = pthread_key_create(&thread_exit_key, end_thread) == 0;
    if (hooks_installed && pthread_atfork(NULL, NULL, enter_child) != 0) {
        pthread_key_delete(thread_exit_key);
        hooks_installed = false;
    }
}

/* A plugin that embeds the static library may be unloaded before its threads end. */
__attribute__((destructor)) static void remove_hooks(void)
{
    if (hooks_installed)
        pthread_key_delete(thread_exit_key);
}

static void take_lock(void)
{
    callers_state saved = shield();
    pthread_once(&hooks_once, install_hooks);
    unshield(saved);
    pthread_mutex_lock(lock);
}

void stall_hold(void)
{
    take_lock();
    holders++;
    pthread_mutex_unlock(lock);
}

void stall_release(void)
{
    take_lock();
    if (--holders == 0)
        close_counters();
    pthread_mutex_unlock(lock);
}

/* False if nothing would close it later. */
static bool keep(int file)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return false;
    take_lock();
    /* Whoever had this number lost it to the application, and must not read this thread's total. */
    for (size_t i = 0; i < MAX_KEEPERS; i++)
        if (keepers[i].file == file)
            keepers[i].file = NO_FILE;
    bool may_keep =
        holders > 0 && hooks_installed && pthread_setspecific(thread_exit_key, keepers) == 0;
    for (size_t i = 0; may_keep && !own && i < MAX_KEEPERS; i++)
        own = keepers[i].is_taken ? NULL : &keepers[i];
    if (may_keep && own) {
        own->is_taken = true;
        own->file = file;
        own->device = about.st_dev;
        own->inode = about.st_ino;
    }
    pthread_mutex_unlock(lock);
    return may_keep && own;
}

/* The file holds time run, time kept waiting, and slices run: all zero where none is kept. */
static bool read_counter(int file, uint64_t *total)
{
    char text[80];
    ssize_t length = pread(file, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';

    uint64_t fields[3] = {0};
    const char *at = text;
    for (int i = 0; i < 3; i++)
        for (at += *at == ' '; *at >= '0' && *at <= '9'; at++)
            fields[i] = 10 * fields[i] + (uint64_t)(*at - '0');
    *total = fields[1];
    return fields[2] > 0;
}

static bool open_and_read_counter(uint64_t *total)
{
    int file = own ? own->file : NO_FILE;
    if (is_marked(file))
        return read_counter(file, total);
    file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC | MARK);
    if (file < 0) {
        latest.is_absent = errno != EMFILE && errno != ENFILE && errno != ENOMEM;
        return false;
    }
    latest.is_absent = !read_counter(file, total);
    if (latest.is_absent || !keep(file))
        close(file);
    return !latest.is_absent;
}

/* How often the thread has left the CPU; -1 if the system does not say. */
static long count_switches(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw + usage.ru_nivcsw : -1;
}

/* The total grows only while the thread is off the CPU, and counting switches costs half as much as
 * reading it. */
bool stall_total_ns(uint64_t *total)
{
    if (latest.is_absent)
        return false;
    int callers_errno = errno;
    long switches = count_switches();
    if (!latest.known || switches != latest.switches || switches < 0) {
        latest.switches = switches;
        callers_state saved = shield();
        latest.known = open_and_read_counter(&latest.total);
        unshield(saved);
    }
    errno = callers_errno;
    *total = latest.total;
    return latest.known;
}

bool stall_may_be_own_threads(void)
{
    return !IS_SINGLE_THREADED;
}

static int64_t cpu_time_ns(clockid_t clock)
{
    struct timespec time = {0};
    int callers_errno = errno;
    clock_gettime(clock, &time);
    errno = callers_errno;
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t stall_other_threads_ns(void)
{
    int64_t own_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
    return cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}
