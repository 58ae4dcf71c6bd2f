#include "measure/stall.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

enum { NOT_OPENED = -1, ABSENT = -2 };

static _Thread_local int counter_file = NOT_OPENED;
static _Thread_local struct {
    uint64_t total;
    long switches; /* counted just before the total was read */
    bool known;
} latest;
static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_exit_key;
static bool hooks_installed;

/* Also in a forked child, where the inherited file describes the parent's thread. */
static void close_counter(void)
{
    if (counter_file >= 0)
        close(counter_file);
    counter_file = NOT_OPENED;
    latest.known = false;
}

static void close_at_thread_exit(void *unused)
{
    (void)unused;
    close_counter();
}

static void install_hooks(void)
{
    hooks_installed = pthread_key_create(&thread_exit_key, close_at_thread_exit) == 0;
    if (hooks_installed && pthread_atfork(NULL, NULL, close_counter) != 0) {
        pthread_key_delete(thread_exit_key);
        hooks_installed = false;
    }
}

/* A plugin that embeds the static library may be unloaded before its threads end. */
__attribute__((destructor)) static void remove_hooks(void)
{
    if (hooks_installed)
        pthread_key_delete(thread_exit_key);
    close_counter();
}

static void open_counter(void)
{
    pthread_once(&hooks_once, install_hooks);
    if (!hooks_installed || pthread_setspecific(thread_exit_key, &counter_file) != 0)
        return;
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        counter_file = file;
    else if (errno != EMFILE && errno != ENFILE && errno != ENOMEM)
        counter_file = ABSENT;
}

/* The file holds time run, time kept waiting, and slices run: all zero where none is kept. */
static bool read_counter(uint64_t *total)
{
    char text[80];
    ssize_t length = pread(counter_file, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';

    uint64_t fields[3] = {0};
    const char *at = text;
    for (int i = 0; i < 3; i++) {
        at += *at == ' ';
        const char *start = at;
        for (; *at >= '0' && *at <= '9'; at++)
            fields[i] = 10 * fields[i] + (uint64_t)(*at - '0');
        if (at == start) {
            /* The application has closed it, and the number may now be one of its own files. */
            counter_file = NOT_OPENED;
            pthread_setspecific(thread_exit_key, NULL);
            return false;
        }
    }
    *total = fields[1];
    return fields[2] > 0;
}

static bool open_and_read_counter(uint64_t *total)
{
    bool just_opened = counter_file == NOT_OPENED;
    if (just_opened)
        open_counter();
    int file = counter_file;
    bool known = file >= 0 && read_counter(total);
    if (just_opened && file >= 0 && !known) {
        close(file);
        counter_file = ABSENT;
    }
    return known;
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
    if (counter_file == ABSENT)
        return false;
    int callers_errno = errno;
    long switches = count_switches();
    if (!latest.known || switches != latest.switches || switches < 0) {
        latest.switches = switches;
        latest.known = open_and_read_counter(&latest.total);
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
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t stall_other_threads_ns(void)
{
    int64_t own = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
    return cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) - own;
}
