#include "cli/check/thread_bound.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/paths.h"
#include "support/error.h"

static kpick_status refuse(void)
{
    return error_set(KPICK_ERROR_LIMIT, "--threads: cannot start again with the bound set: %s",
                     strerror(errno));
}

kpick_status bound_threads(uint64_t threads, char *const *command_line)
{
    static const char *const names[] = {"OMP_NUM_THREADS", "OMP_THREAD_LIMIT",
                                        "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                        "BLIS_NUM_THREADS"};
    char count[24];
    snprintf(count, sizeof count, "%" PRIu64, threads);
    bool was_set = true;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        was_set &= value && strcmp(value, count) == 0;
        if (setenv(names[i], count, 1) != 0)
            return refuse();
    }
    if (was_set)
        return KPICK_OK;

    /* gcc's OpenMP runtime, which a plugin shares with this program, read them before main. */
    execv(own_program_path(), command_line);
    return refuse();
}
