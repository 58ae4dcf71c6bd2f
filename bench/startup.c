/* Startup: the example from cold and with its cache, beside FFTW's planner for scale. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "peers/fftw.h"
#include "support/error.h"
#include "support/programs.h"
#include "support/targets.h"

enum { ROUNDS = 7 };

/* The time that the example reports, from creating its context to the end of tuning. */
static double example_ms(char *example, char *cache, const char *expected_start)
{
    FILE *output = tmpfile();
    require_that(output, "a temporary file", "cannot be made");
    program_finish(program_start((char *[]){example, cache, NULL}, -1, fileno(output)), example);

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

static void print_row(const char *name, const double *times_ms, target wanted)
{
    spread time = spread_of(times_ms, ROUNDS);
    printf("%-30s %9.1f %9.1f to %6.1f", name, time.median, time.low, time.high);
    const char *verdict = figure(time, "ms", wanted, "%s", name);
    if (*verdict)
        printf("  under %g ms: %s", wanted.bound, verdict);
    printf("\n");
}

int main(void)
{
    path_string example = beside_this_program("../examples/startup");
    path_string cache = beside_this_program("startup.cache.jsonl");
    bool has_fftw = fft_planner_time != NULL;
    if (!has_fftw)
        skipped("FFTW", PEER_NOT_INSTALLED);

    double cold[ROUNDS], warm[ROUNDS], measured[ROUNDS], wise[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        unlink(cache.text);
        cold[round] = example_ms(example.text, cache.text, "Cold start: tuned in ");
        warm[round] = example_ms(example.text, cache.text, "Warm start: tuned in ");
        if (has_fftw)
            fft_planner_time(&measured[round], &wise[round]);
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
