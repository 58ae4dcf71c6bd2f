/* How long a cache takes to load, and a decision to write. Entries are like those of sgemm. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cache/cache.h"
#include "device/cpu_identity.h"

enum { SMALL = 10000, LARGE = 100000, IMPLS = 4, REPEATS = 3 };

static const logger warnings = {.level = KPICK_LOG_WARNING};

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static cache *open_cache(const char *path)
{
    cache *store;
    if (cache_open(path, &warnings, &store) != KPICK_OK) {
        fprintf(stderr, "cache_load: %s\n", kpick_last_error());
        exit(2);
    }
    return store;
}

/* Gives how many were there already. */
static int put_missing(cache *store, int count)
{
    int found = 0;
    const char *device = cpu_identity();
    for (int i = 0; i < count; i++) {
        cache_impl impls[IMPLS] = {
            {"avx2_packed", "1", KPICK_STATE_WINNER, 0, 12, 41234.5, NULL},
            {"avx2_skinny", "1", KPICK_STATE_SLOWER, 1, 12, 52345.6, NULL},
            {"avx2_row", "1", KPICK_STATE_SLOWER, 2, 6, 83456.7, NULL},
            {"reference", "1", KPICK_STATE_SLOWER, 3, 3, 914567.8, NULL},
        };
        const int64_t shape[] = {i + 1, 3072, 768};
        cache_decision decision = {"sgemm", shape, 3,     device, "wall",     "",
                                   false,   NULL,  impls, IMPLS,  KPICK_CLEAR};
        if (cache_find(store, &decision))
            found++;
        else
            cache_put(store, &decision);
    }
    return found;
}

/* Grows the cache to `count` entries, and gives the mean time for each new one. */
static double fill_us(const char *path, int count)
{
    cache *store = open_cache(path);
    double start = now_ms();
    int added = count - put_missing(store, count);
    double elapsed = now_ms() - start;
    cache_close(store);
    return elapsed * 1e3 / added;
}

static double best_load_ms(const char *path, int count)
{
    double best = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = now_ms();
        cache *store = open_cache(path);
        double elapsed = now_ms() - start;
        best = repeat == 0 || elapsed < best ? elapsed : best;
        if (put_missing(store, count) != count) {
            fprintf(stderr, "cache_load: %s lost entries\n", path);
            exit(1);
        }
        cache_close(store);
    }
    return best;
}

int main(void)
{
    const char *folder = getenv("TMPDIR");
    char path[4096];
    snprintf(path, sizeof path, "%s/kpick-bench-XXXXXX", folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        perror(path);
        return 2;
    }
    double put_us = fill_us(path, SMALL);
    double small_ms = best_load_ms(path, SMALL);
    fill_us(path, LARGE);
    double large_ms = best_load_ms(path, LARGE);
    struct stat status = {0};
    fstat(descriptor, &status);
    close(descriptor);
    unlink(path);

    printf("cache on %s; %d impls and %ld bytes an entry; best of %d\n", cpu_identity(), IMPLS,
           (long)status.st_size / LARGE, REPEATS);
    printf("  load 10,000 entries   %7.1f ms   target: under 100 ms\n", small_ms);
    printf("  load 100,000 entries  %7.1f ms   %.1fx as long; target: linear, 10x\n", large_ms,
           large_ms / small_ms);
    printf("  write one decision    %7.1f us\n", put_us);
    return 0;
}
