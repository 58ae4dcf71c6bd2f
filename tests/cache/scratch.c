#include "cache/scratch.h"

#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

log_record logged;
static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
static char first_folder[PATH_MAX];
static char scratch_folder[PATH_MAX];

int scratch_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/kpick-test-XXXXXX",
             parent ? parent : "/tmp");
    logged = (log_record){0};
    return getcwd(first_folder, sizeof first_folder) && mkdtemp(scratch_folder)
               ? chdir(scratch_folder)
               : -1;
}

static int remove_path(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int scratch_leave(void **state)
{
    (void)state;
    return chdir(first_folder) || nftw(scratch_folder, remove_path, 8, FTW_DEPTH | FTW_PHYS);
}

void record_log(kpick_log_level level, const char *message, void *user)
{
    (void)user;
    pthread_mutex_lock(&log_mutex);
    logged.warnings += level == KPICK_LOG_WARNING;
    snprintf(level == KPICK_LOG_WARNING ? logged.warning : logged.debug, sizeof logged.debug, "%s",
             message);
    pthread_mutex_unlock(&log_mutex);
}

cache *open_cache(const char *path)
{
    static const logger log = {.write = record_log, .level = KPICK_LOG_DEBUG};
    logged = (log_record){0};
    cache *store;
    assert_ok(cache_open(path, &log, &store));
    return store;
}

cache_decision *make_example(example *space, int64_t number, const char *winner)
{
    *space = (example){
        .shape = {number},
        .impls = {{.name = "a", .version = "1"}, {.name = "b", .version = "1"}},
        .decision = {"op", space->shape, 1, "cpu", "wall", "", .impls = space->impls,
                     .impl_count = 2},
    };
    for (size_t i = 0; winner && i < 2; i++) {
        const char *name = space->impls[i].name;
        space->impls[i] = strcmp(name, winner) == 0
                              ? (cache_impl){name, "1", KPICK_STATE_WINNER, 0, 5, 1.5, NULL}
                              : (cache_impl){name, "1", KPICK_STATE_SLOWER, 1, 3, 4.25, NULL};
        space->decision.verdict = KPICK_CLEAR;
    }
    return &space->decision;
}

void put_number(cache *store, int64_t number, const char *winner)
{
    example space;
    cache_put(store, make_example(&space, number, winner));
}

const char *winner_of(cache *store, int64_t number)
{
    example space;
    if (!cache_find(store, make_example(&space, number, NULL)))
        return "";
    return space.impls[0].state == KPICK_STATE_WINNER ? "a" : "b";
}

void put_model(cache *store, int64_t number)
{
    example space;
    cache_cost costs[] = {{{number}, 0, 1.5, 0.0025}, {{-3}, 1, 4.25, 0}};
    cache_put_model(store, make_example(&space, 0, NULL),
                    &(cache_model){costs, 2, (double[]){0.5, 0}, 2});
}

int64_t modelled_number(cache *store)
{
    example space;
    cache_model found;
    if (!cache_find_model(store, make_example(&space, 0, NULL), &found))
        return -1;
    int64_t number = found.costs[0].shape[0];
    free(found.costs);
    free(found.settings);
    return number;
}

void put_once(const char *path, int64_t number)
{
    cache *store = open_cache(path);
    put_number(store, number, "a");
    cache_close(store);
}

int count_found(const char *path, int count)
{
    cache *store = open_cache(path);
    int found = 0;
    for (int number = 0; number < count; number++)
        found += *winner_of(store, number) != '\0';
    cache_close(store);
    return found;
}

void write_bytes(const char *path, const char *bytes, size_t length)
{
    remove(path); /* ext4 flushes a file that is emptied and rewritten */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *without_seals(char *text)
{
    const size_t length = strlen(",\"seal\":\"\"") + 64;
    for (char *at = text; (at = strstr(at, ",\"seal\":\"")) && strnlen(at, length) == length;)
        memmove(at, at + length, strlen(at + length) + 1);
    return text;
}

const char *read_text(const char *path)
{
    static char text[1 << 20];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t length = fread(text, 1, sizeof text - 1, file);
    assert_true(feof(file));
    fclose(file);
    text[length] = '\0';
    return without_seals(text);
}

int count_lines(const char *path)
{
    int lines = 0;
    for (const char *at = read_text(path); *at; at++)
        lines += *at == '\n';
    return lines;
}

void child_check_at(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d, in a child: %s; last warning: %s\n", line, condition, logged.warning);
    _exit(1);
}

pid_t start_child(void (*body)(int argument), int argument)
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* Or a failed assertion would run the remaining tests in this process too. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        body(argument);
        _exit(0);
    }
    return child;
}

int wait_for(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
