/* How long a cache takes to load, to answer and to write. Entries are like those of sgemm. */
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cache/cache.h"
#include "cache/entry.h"
#include "cache/key.h"
#include "cache/seal.h"
#include "device/cpu_identity.h"
#include "support/monotonic.h"
#include "support/targets.h"

enum { SMALL = 10000, LARGE = 100000, PUTS = 2000, IMPLS = 7, REPEATS = 5, TARGET_MS = 100 };

static const logger warnings = {.level = KPICK_LOG_WARNING};
static char path[4096];

typedef struct {
    int64_t shape[3];
    cache_impl impls[IMPLS];
    cache_decision decision;
} example;

/* No two neighbours have the same ranking or numbers. */
static cache_decision *make_example(example *space, uint32_t number)
{
    static const char *const names[IMPLS] = {"avx512_packed", "avx512_skinny", "avx512_row",
                                             "avx2_packed",   "avx2_skinny",   "avx2_row",
                                             "reference"};
    *space = (example){
        .shape = {number + 1, 3072, 768},
        .decision = {"sgemm", space->shape, 3, cpu_identity(), "wall", "", .impls = space->impls,
                     .impl_count = IMPLS, .verdict = KPICK_CLEAR},
    };
    for (uint32_t i = 0; i < IMPLS; i++) {
        uint32_t place = (number + i) % IMPLS;
        space->impls[i] =
            (cache_impl){names[i], "1", place ? KPICK_STATE_SLOWER : KPICK_STATE_WINNER,
                         place,    12,  (41234.567 + number) * (place + 1),
                         NULL};
    }
    return &space->decision;
}

static void require_of_file(bool holds, const char *failure)
{
    if (holds)
        return;
    fprintf(stderr, "cache_load: %s: %s\n", path, failure);
    unlink(path);
    exit(2);
}

static double ms_since(uint64_t start_ns)
{
    return (double)(monotonic_ns() - start_ns) / 1e6;
}

/* Gives the file's size. With `spaced`, lines are not quite as kpick writes them. */
static long write_cache(uint32_t count, bool spaced)
{
    FILE *file = fopen(path, "w");
    require_of_file(file, "cannot be opened");
    for (uint32_t number = 0; number < count; number++) {
        example space;
        const cache_decision *decision = make_example(&space, number);
        char *line = seal_line(entry_print(decision), key_fingerprint(decision));
        require_of_file(line, "out of memory");
        fprintf(file, "{%s%s", spaced ? " " : "", line + 1);
        free(line);
    }
    long size = ftell(file);
    require_of_file(fclose(file) == 0, "cannot be written");
    return size;
}

static cache *open_cache(void)
{
    cache *store;
    require_of_file(cache_open(path, &warnings, &store) == KPICK_OK, "out of memory");
    return store;
}

static double best_load_ms(void)
{
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
#ifdef __GLIBC__
        malloc_trim(0); /* a program that is starting has no freed pages to use again */
#endif
        uint64_t start = monotonic_ns();
        cache *store = open_cache();
        best = fmin(best, ms_since(start));
        cache_close(store);
    }
    return best;
}

static double best_find_all_ms(uint32_t count)
{
    cache *store = open_cache();
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        uint64_t start = monotonic_ns();
        example space;
        for (uint32_t number = 0; number < count; number++)
            require_of_file(cache_find(store, make_example(&space, number)), "an entry is lost");
        best = fmin(best, ms_since(start));
    }
    cache_close(store);
    return best;
}

static double mean_put_us(void)
{
    cache *store = open_cache();
    uint64_t start = monotonic_ns();
    example space;
    for (uint32_t number = 0; number < PUTS; number++)
        cache_put(store, make_example(&space, number));
    double elapsed_ms = ms_since(start);
    cache_close(store);
    return elapsed_ms * 1e3 / PUTS;
}

int main(void)
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/kpick-bench-XXXXXX", folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        perror(path);
        return 2;
    }
    close(descriptor);
    double put_us = mean_put_us();
    write_cache(SMALL, true);
    double spaced_ms = best_load_ms();
    write_cache(SMALL, false);
    double small_ms = best_load_ms();
    double find_ms = best_find_all_ms(SMALL);
    long size = write_cache(LARGE, false);
    double large_ms = best_load_ms();
    unlink(path);

    printf("cache on %s; %d impls and %ld bytes an entry; best of %d\n", cpu_identity(), IMPLS,
           size / LARGE, REPEATS);
    printf("  load 10,000 entries     %7.1f ms   target: under %d ms  %s\n", small_ms, TARGET_MS,
           figure(exactly(small_ms), "ms", at_most(TARGET_MS), "load 10,000 entries"));
    printf("  load 100,000 entries    %7.1f ms   %.1fx as long; target: linear, 10x\n", large_ms,
           large_ms / small_ms);
    printf("  look up all 10,000      %7.1f ms\n", find_ms);
    printf("  load 10,000 reformatted %7.1f ms\n", spaced_ms);
    printf("  write one decision      %7.1f us   mean\n", put_us);
    figure(exactly(large_ms), "ms", no_target(), "load 100,000 entries");
    figure(exactly(find_ms), "ms", no_target(), "look up 10,000 entries");
    figure(exactly(spaced_ms), "ms", no_target(), "load 10,000 reformatted entries");
    figure(exactly(put_us), "us", no_target(), "write one decision");
    return finish_benchmark("cache_load");
}
