/* Other programs that a benchmark runs. Trouble ends the benchmark with 2. */
#ifndef KPICK_BENCH_PROGRAMS_H
#define KPICK_BENCH_PROGRAMS_H

#include <limits.h>
#include <sys/types.h>

typedef struct {
    char text[PATH_MAX];
} path_string;

/* `name` is relative to the benchmark's own folder. */
path_string beside_this_program(const char *name);

/* The command ends with NULL. A descriptor of -1 leaves that stream as the benchmark's. */
pid_t program_start(char *const *command, int input, int output);

/* Waits for it to end, which must be with 0. */
void program_finish(pid_t process, const char *name);

#endif
