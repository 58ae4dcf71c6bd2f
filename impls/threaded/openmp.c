#include "threaded/team.h"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* A forked child would wait for ever on the workers that gcc's runtime had in the parent, so they
 * end first, and start again on demand. LLVM's runtime sees to a fork by itself. */
static void end_workers(void)
{
#ifndef KMP_VERSION_MAJOR
    omp_pause_resource_all(omp_pause_soft);
#endif
}

/* Its workers outlive this library, if that is unloaded, and so must their code. */
static void keep_runtime_loaded(void)
{
    union {
        int (*function)(void);
        void *address;
    } in_runtime = {omp_get_max_threads};
    Dl_info runtime;
    if (dladdr(in_runtime.address, &runtime) && runtime.dli_fname)
        dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

kpick_status team_prepare(size_t *default_threads)
{
    /* Threads that get here together may each add the handler, which does no harm. */
    static atomic_bool is_prepared;
    if (!is_prepared) {
        if (pthread_atfork(end_workers, NULL, NULL) != 0)
            return kpick_set_error(KPICK_ERROR_NO_MEMORY, "out of memory for a fork handler");
        keep_runtime_loaded();
        is_prepared = true;
    }
    *default_threads = (size_t)omp_get_max_threads();
    return KPICK_OK;
}

/* The two counters also order the workers' accesses with the caller's. OpenMP does that already,
 * but ThreadSanitizer cannot see inside its runtime. */
typedef struct {
    size_t parts;
    team_part *run_part;
    const void *job;
    atomic_size_t taken, finished;
} team;

/* A thread starts with the part of its own number, whose data its cache may still hold. */
static __attribute__((noinline)) void work(team *shared)
{
    atomic_load(&shared->taken);
    size_t size = (size_t)omp_get_num_threads();
    for (size_t part = (size_t)omp_get_thread_num(); part < shared->parts;
         part = size + atomic_fetch_add(&shared->taken, 1))
        shared->run_part(part, shared->job);
    atomic_fetch_add(&shared->finished, 1);
}

void team_run(size_t threads, size_t parts, team_part *run_part, const void *job)
{
    if (parts == 1) {
        run_part(0, job);
        return;
    }
    team shared = {.parts = parts, .run_part = run_part, .job = job};
    atomic_store(&shared.taken, 0);
    /* The whole team, even for fewer parts: gcc's runtime would end the threads left out. */
#pragma omp parallel num_threads((int)threads)
    work(&shared);
    atomic_load(&shared.finished);
}
