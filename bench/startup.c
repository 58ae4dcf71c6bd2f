/* Startup: the example from cold and with its cache, beside FFTW's planner for scale. */
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"
#include "support/library.h"
#include "support/monotonic.h"
#include "support/targets.h"

enum { ROUNDS = 7, FFT_SIZES = 20, LARGEST_FFT = 8192 };

/* The time that the example reports, from creating its context to the end of tuning. */
static double example_ms(char *example, char *cache, const char *expected_start)
{
    FILE *output = tmpfile();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t child;
    int status = -1;
    if (output && posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) == 0 &&
        posix_spawn(&child, example, &actions, NULL, (char *[]){example, cache, NULL}, environ) ==
            0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0)
        require(error_set(KPICK_ERROR_INVALID, "%s failed", example));

    double elapsed_ms = 0;
    char line[256];
    rewind(output);
    while (fgets(line, sizeof line, output))
        if (strncmp(line, expected_start, strlen(expected_start)) == 0)
            elapsed_ms = strtod(line + strlen(expected_start), NULL);
    fclose(output);
    if (elapsed_ms <= 0)
        require(error_set(KPICK_ERROR_INVALID, "%s did not print \"%s\"", example, expected_start));
    return elapsed_ms;
}

typedef struct {
    void *(*plan_dft_1d)(int size, double *in, double *out, int sign, unsigned flags);
    void (*destroy_plan)(void *plan);
    char *(*export_wisdom)(void);
    int (*import_wisdom)(const char *wisdom);
    void (*cleanup)(void);
} fftw;

static bool open_fftw(fftw *out)
{
    char reason[256];
    void *library = library_open((const char *[]){"libfftw3.so.3", NULL}, reason, sizeof reason);
    if (!library) {
        skipped("FFTW", reason);
        return false;
    }
#define FIND(field, name) out->field = (__typeof__(out->field))library_function(library, name)
    FIND(plan_dft_1d, "fftw_plan_dft_1d");
    FIND(destroy_plan, "fftw_destroy_plan");
    FIND(export_wisdom, "fftw_export_wisdom_to_string");
    FIND(import_wisdom, "fftw_import_wisdom_from_string");
    FIND(cleanup, "fftw_cleanup");
    return true;
}

/* Plans as many sizes as the example has shapes: 2^n and 3 * 2^n, up to the largest. */
static double planner_ms(const fftw *peer, const char *wisdom)
{
    enum { FFTW_FORWARD = -1, FFTW_MEASURE = 0 };
    static _Alignas(64) double in[2 * LARGEST_FFT], out[2 * LARGEST_FFT];
    peer->cleanup();
    uint64_t start_ns = monotonic_ns();
    if (wisdom && !peer->import_wisdom(wisdom))
        require(error_set(KPICK_ERROR_INVALID, "FFTW refused its own wisdom"));
    for (int i = 0; i < FFT_SIZES; i++) {
        int size = (i % 2 ? LARGEST_FFT / 4 * 3 : LARGEST_FFT) >> i / 2;
        peer->destroy_plan(peer->plan_dft_1d(size, in, out, FFTW_FORWARD, FFTW_MEASURE));
    }
    return (double)(monotonic_ns() - start_ns) / 1e6;
}

static void print_row(const char *name, const double *times_ms, target wanted)
{
    spread time = spread_of(times_ms, ROUNDS);
    printf("%-30s %9.1f %9.1f to %6.1f", name, time.median, time.low, time.high);
    const char *verdict = figure(time, "ms", wanted, "%s", name);
    if (*verdict)
        printf("  under %g ms: %s", wanted.bound, verdict);
    printf("\n");
}

int main(int argc, char **argv)
{
    (void)argc;
    char example[4096], cache[4096];
    const char *folder = dirname(argv[0]);
    snprintf(example, sizeof example, "%s/../examples/startup", folder);
    snprintf(cache, sizeof cache, "%s/startup.cache.jsonl", folder);
    fftw peer;
    bool has_fftw = open_fftw(&peer);

    double cold[ROUNDS], warm[ROUNDS], measured[ROUNDS], wise[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        unlink(cache);
        cold[round] = example_ms(example, cache, "Cold start: tuned in ");
        warm[round] = example_ms(example, cache, "Warm start: tuned in ");
        if (has_fftw) {
            measured[round] = planner_ms(&peer, NULL);
            char *wisdom = peer.export_wisdom();
            wise[round] = planner_ms(&peer, wisdom);
            free(wisdom);
        }
    }
    printf("Startup, in %d rounds\n%-30s %9s %19s\n", ROUNDS, "", "ms", "quartiles");
    print_row("the example, cold", cold, at_most(2000));
    print_row("the example, warm", warm, at_most(5));
    if (has_fftw) {
        print_row("FFTW_MEASURE on 20 sizes", measured, no_target());
        print_row("the same from wisdom", wise, no_target());
    }
    return finish_benchmark("startup");
}
