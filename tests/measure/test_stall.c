/* The system's count of stalls, and the files that reading it keeps open. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/stall.h"
#include "support/needs.h"
#include "support/testing.h"

static kpick_context *new_context(void)
{
    kpick_context *context;
    assert_ok(kpick_context_create(NULL, &context));
    return context;
}

static void *read_once(void *known)
{
    uint64_t total;
    *(bool *)known = stall_total_ns(&total);
    return NULL;
}

static bool read_on_a_thread(void)
{
    bool known = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_once, &known), 0);
    pthread_join(thread, NULL);
    return known;
}

static uint64_t total_in_file(void)
{
    char text[80];
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    return strtoull(text + strcspn(text, " "), NULL, 10);
}

TEST(a_remembered_total_is_never_behind_the_system)
{
    need_stall_counter();
    for (int i = 0; i < 40; i++) {
        if (i % 2)
            usleep(10);
        uint64_t before = total_in_file(), total;
        assert_true(stall_total_ns(&total));
        assert_in_range(total, before, total_in_file());
    }
}

static int open_files(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

TEST(a_counter_file_ends_with_its_thread_and_does_not_cross_a_fork)
{
    need_stall_counter();
    kpick_context *context = new_context();
    int before = open_files();
    for (int i = 0; i < 5; i++)
        assert_true(read_on_a_thread());
    assert_int_equal(open_files(), before);

    uint64_t total;
    assert_true(stall_total_ns(&total));
    assert_int_equal(open_files(), before + 1);
    pid_t child = fork();
    if (child == 0)
        _exit(open_files() == before && stall_total_ns(&total) ? 0 : 1);
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    kpick_context_destroy(context);
}

/* It leaves the CPU first, so that the last total is of no use. */
static bool read_afresh(void)
{
    uint64_t total;
    usleep(1000);
    return stall_total_ns(&total);
}

static pthread_barrier_t meeting;

static void *read_and_linger(void *known)
{
    *(bool *)known = read_afresh();
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    return NULL;
}

static pthread_t start_lingerer(void)
{
    static bool known;
    pthread_t thread;
    pthread_barrier_init(&meeting, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, read_and_linger, &known), 0);
    pthread_barrier_wait(&meeting);
    assert_true(known);
    return thread;
}

static void end_lingerer(pthread_t thread)
{
    pthread_barrier_wait(&meeting);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&meeting);
}

TEST(no_counter_file_outlives_the_last_context)
{
    need_stall_counter();
    int before = open_files();
    kpick_context *first = new_context(), *last = new_context();
    pthread_t thread = start_lingerer();
    assert_true(read_afresh());
    kpick_context_destroy(first);
    assert_int_equal(open_files(), before + 2);
    kpick_context_destroy(last);
    assert_int_equal(open_files(), before);
    assert_true(read_afresh());
    assert_int_equal(open_files(), before);
    end_lingerer(thread);
}

static int next_number(void)
{
    int file = open("/dev/null", O_RDONLY);
    close(file);
    return file;
}

static void reopen(int number, const char *path)
{
    assert_int_equal(close(number), 0);
    assert_int_equal(open(path, O_RDONLY), number);
}

static bool is_open(int number)
{
    return fcntl(number, F_GETFD) >= 0;
}

TEST(a_number_that_is_now_the_programs_is_left_open)
{
    need_stall_counter();
    static const char *const paths[] = {"/proc/self/statm", "/proc/thread-self/schedstat"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        kpick_context *context = new_context();
        int mine = next_number();
        assert_true(read_afresh());
        int its = next_number();
        pthread_t thread = start_lingerer();
        reopen(mine, paths[i]);
        reopen(its, paths[i]);
        end_lingerer(thread);
        assert_true(is_open(its));

        pid_t child = fork();
        if (child == 0)
            _exit(is_open(mine) ? 0 : 1);
        int status;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);

        /* The first file also holds numbers, but no total. */
        uint64_t before = total_in_file(), total;
        usleep(1000);
        assert_true(stall_total_ns(&total));
        assert_in_range(total, before, total_in_file());
        kpick_context_destroy(context);
        assert_int_equal(close(mine) | close(its), 0);
    }
}

static void *read_while_cancelled(void *kept_errno)
{
    uint64_t total;
    pthread_cancel(pthread_self());
    errno = EDOM;
    stall_hold();
    bool known = stall_total_ns(&total);
    stall_release();
    *(bool *)kept_errno = known && errno == EDOM;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return NULL;
}

TEST(a_reading_keeps_errno_and_is_no_cancellation_point)
{
    need_stall_counter();
    bool kept_errno = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_while_cancelled, &kept_errno), 0);
    pthread_join(thread, NULL);
    assert_true(kept_errno);

    stall_hold();
    int number = next_number();
    assert_true(read_afresh());
    close(number);
    errno = EDOM;
    stall_release();
    assert_int_equal(errno, EDOM);
}

TEST(a_number_that_is_now_another_threads_is_not_read)
{
    need_stall_counter();
    stall_hold();
    int number = next_number();
    assert_true(read_afresh());
    close(number);
    pthread_t thread = start_lingerer();
    int before = open_files();
    assert_true(read_afresh());
    assert_int_equal(open_files(), before + 1);
    end_lingerer(thread);
    stall_release();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_file_ends_with_its_thread_and_does_not_cross_a_fork),
        cmocka_unit_test(a_remembered_total_is_never_behind_the_system),
        cmocka_unit_test(no_counter_file_outlives_the_last_context),
        cmocka_unit_test(a_number_that_is_now_the_programs_is_left_open),
        cmocka_unit_test(a_reading_keeps_errno_and_is_no_cancellation_point),
        cmocka_unit_test(a_number_that_is_now_another_threads_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
