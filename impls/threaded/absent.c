#include "threaded/team.h"

kpick_status team_prepare(size_t *default_threads)
{
    *default_threads = 1;
    return kpick_set_error(KPICK_ERROR_ABSENT,
                           "there are no threaded impls: kpick-ops was built without OpenMP");
}

void team_run(size_t threads, size_t parts, team_part *run_part, const void *job)
{
    (void)threads;
    for (size_t part = 0; part < parts; part++)
        run_part(part, job);
}
