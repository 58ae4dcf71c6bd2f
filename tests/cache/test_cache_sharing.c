/* Many writers, and writers that meet a compaction, a kill or a full disk at the worst moment. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "cache/file.h"
#include "cache/scratch.h"

/* Each runs once, just before the cache's next such call. */
static void (*before_write)(void);
static void (*before_sync)(void);
static void (*before_rename)(void);
static long free_disk_bytes = -1; /* negative: no end */

static void run_once(void (**hook)(void))
{
    void (*action)(void) = *hook;
    if (action) {
        *hook = NULL;
        action();
    }
}

ssize_t __real_write(int descriptor, const void *bytes, size_t length);
int __real_fdatasync(int descriptor);
int __real_rename(const char *from, const char *to);

ssize_t __wrap_write(int descriptor, const void *bytes, size_t length)
{
    run_once(&before_write);
    if (free_disk_bytes == 0) {
        errno = ENOSPC;
        return -1;
    }
    if (free_disk_bytes > 0) {
        length = length < (size_t)free_disk_bytes ? length : (size_t)free_disk_bytes;
        free_disk_bytes -= (long)length;
    }
    return __real_write(descriptor, bytes, length);
}

int __wrap_fdatasync(int descriptor)
{
    run_once(&before_sync);
    return __real_fdatasync(descriptor);
}

int __wrap_rename(const char *from, const char *to)
{
    run_once(&before_rename);
    return __real_rename(from, to);
}

/* ---- Crowds -------------------------------------------------------------------------------- */

enum { PROCESSES = 32, THREADS = 8, EACH = 20 };
static cache *shared_cache;
static int gate[2];

/* Returns once every copy of the gate's writing end is closed. */
static void wait_at_gate(void)
{
    char byte;
    close(gate[1]);
    child_check(read(gate[0], &byte, 1) == 0);
}

static void put_own_numbers(cache *store, int writer)
{
    for (int number = writer * EACH; number < (writer + 1) * EACH; number++) {
        put_number(store, number, "a");
        put_number(store, number, "a");
        if (number % EACH == writer % EACH)
            file_compact(CACHE);
    }
}

static void write_from_process(int writer)
{
    wait_at_gate();
    cache *store = writer % 2 ? open_cache(CACHE) : shared_cache;
    logged.warnings = 0;
    put_own_numbers(store, writer);
    child_check(logged.warnings == 0);
}

TEST(thirty_two_processes_that_write_and_compact_lose_nothing)
{
    shared_cache = open_cache(CACHE);
    assert_int_equal(pipe(gate), 0);
    pid_t children[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        children[i] = start_child(write_from_process, i);
    close(gate[0]);
    close(gate[1]);
    for (int i = 0; i < PROCESSES; i++)
        assert_int_equal(wait_for(children[i]), 0);
    cache_close(shared_cache);

    assert_int_equal(count_found(CACHE, PROCESSES * EACH), PROCESSES * EACH);
    assert_string_equal(logged.warning, "");
    assert_int_equal(file_compact(CACHE), 0);
    assert_int_equal(count_lines(CACHE), PROCESSES * EACH);
}

typedef struct {
    pthread_t thread;
    cache *store;
    int writer;
    int found;
} worker;

static void *write_from_thread(void *argument)
{
    worker *self = argument;
    put_own_numbers(self->store, self->writer);
    for (int i = 0; i < 2 * EACH; i++)
        self->found += *winner_of(self->store, self->writer * EACH + i) && i < EACH;
    return NULL;
}

TEST(threads_on_two_caches_of_one_file_lose_nothing)
{
    cache *stores[] = {open_cache(CACHE), open_cache(CACHE)};
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.store = stores[i % 2], .writer = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, write_from_thread, &workers[i]),
                         0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].found, EACH);
    cache_close(stores[0]);
    cache_close(stores[1]);
    assert_string_equal(logged.warning, "");
    assert_int_equal(count_found(CACHE, THREADS * EACH), THREADS * EACH);
}

/* ---- Exact moments ------------------------------------------------------------------------- */

static void append_without_waiting(const char *line)
{
    bool lock_is_stuck = true;
    assert_int_equal(file_append(CACHE, line, &lock_is_stuck), 0);
}

static void append_one(void)
{
    assert_int_equal(file_compact(CACHE), FILE_BUSY);
    append_without_waiting(LINE(1) "\n");
}

static void append_two(void)
{
    append_without_waiting(LINE(2) "\n");
}

TEST(lines_that_arrive_during_a_compaction_are_carried_over)
{
    write_text(CACHE, LINE(0) "\n" LINE(0) "\n");
    before_sync = append_one;
    before_rename = append_two;
    assert_int_equal(file_compact(CACHE), 0);
    assert_string_equal(read_text(CACHE), LINE(0) "\n" LINE(1) "\n" LINE(2) "\n");
}

static shared_file holder;

static void hold_lock(void)
{
    assert_int_equal(handle_open(&holder, CACHE, O_RDWR, 0), 0);
    assert_int_equal(handle_lock(&holder, LOCK_OF_END, false), 0);
}

static void release_lock_and_compact(void)
{
    handle_close(&holder);
    assert_int_equal(file_compact(CACHE), 0);
}

TEST(a_line_written_to_a_replaced_file_is_written_again)
{
    write_text(CACHE, LINE(0) "\n" LINE(0) "\n");
    hold_lock();
    before_write = release_lock_and_compact;
    append_without_waiting(LINE(1) "\n");
    assert_string_equal(read_text(CACHE), LINE(0) "\n" LINE(1) "\n");
}

TEST(a_lock_that_is_never_released_stops_only_compaction)
{
    write_text(CACHE, LINE(0) "\njunk");
    hold_lock();
    cache *store = open_cache(CACHE);
    for (int number = 1; number < 10; number++)
        put_number(store, number, "a");
    cache_close(store);
    assert_contains(logged.debug, "was not compacted: another process is changing it");
    assert_int_equal(count_found(CACHE, 10), 10);
    handle_close(&holder);
}

static void clear_cache(void)
{
    assert_int_equal(truncate(CACHE, 0), 0);
}

static void replace_cache(void)
{
    write_text(CACHE, LINE(5) "\n");
}

TEST(a_compaction_yields_to_whoever_clears_or_replaces_the_file)
{
    write_text(CACHE, LINE(0) "\n");
    before_sync = clear_cache;
    assert_int_equal(file_compact(CACHE), FILE_BUSY);
    assert_string_equal(read_text(CACHE), "");

    write_text(CACHE, LINE(0) "\n");
    before_sync = replace_cache;
    assert_int_equal(file_compact(CACHE), FILE_BUSY);
    assert_string_equal(read_text(CACHE), LINE(5) "\n");
}

static int forked[2];

static void fork_and_die(void)
{
    if (fork() == 0) {
        close(forked[1]);
        wait_at_gate();
        _exit(0);
    }
    raise(SIGKILL);
}

static void die_holding_both_locks(int number)
{
    before_rename = fork_and_die;
    put_once(CACHE, number);
}

TEST(a_killed_process_loses_nothing_and_its_child_keeps_no_lock)
{
    write_text(CACHE, LINE(0) "\njunk\n");
    assert_int_equal(pipe(gate) | pipe(forked), 0);
    assert_int_equal(wait_for(start_child(die_holding_both_locks, 1)), -SIGKILL);
    char byte;
    close(forked[1]);
    assert_int_equal(read(forked[0], &byte, 1), 0);

    int error = file_compact(CACHE);
    close(forked[0]);
    close(gate[0]);
    close(gate[1]);
    assert_int_equal(error, 0);
    assert_string_equal(read_text(CACHE), LINE(0) "\n" LINE(1) "\n");
    assert_int_equal(access(CACHE ".kpick-tmp", F_OK), -1);
}

TEST(a_full_disk_warns_once_and_later_writes_work)
{
    const long line = sizeof LINE(0);
    /* Full at once, within the line, and within the compacted copy. */
    const long spaces[] = {0, 40, line + 40};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        write_text(CACHE, LINE(0) "\njunk\n");
        cache *store = open_cache(CACHE);
        logged.warnings = 0;
        free_disk_bytes = spaces[i];
        for (int repeat = 0; repeat < 3; repeat++)
            put_number(store, 9, "a");
        free_disk_bytes = -1;
        assert_int_equal(logged.warnings, 1);
        assert_contains(logged.warning, CACHE " cannot be written: No space left on device");
        assert_int_equal(access(CACHE ".kpick-tmp", F_OK), -1);
        put_number(store, 1, "a");
        cache_close(store);
        assert_int_equal(count_found(CACHE, 2), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(thirty_two_processes_that_write_and_compact_lose_nothing),
        scratch_test(lines_that_arrive_during_a_compaction_are_carried_over),
        scratch_test(a_line_written_to_a_replaced_file_is_written_again),
        scratch_test(a_lock_that_is_never_released_stops_only_compaction),
        scratch_test(a_compaction_yields_to_whoever_clears_or_replaces_the_file),
        scratch_test(a_killed_process_loses_nothing_and_its_child_keeps_no_lock),
        scratch_test(a_full_disk_warns_once_and_later_writes_work),
        scratch_test(threads_on_two_caches_of_one_file_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
