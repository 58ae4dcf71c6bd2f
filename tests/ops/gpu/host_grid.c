#include "ops/gpu/host_grid.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "support/testing.h"

enum { MAX_KERNELS = 32, MAX_THREADS = 256 };

static host_kernel kernels[MAX_KERNELS];
static size_t kernel_count;

void host_kernel_add(host_kernel kernel)
{
    assert_true(kernel_count < MAX_KERNELS && kernel.threads <= MAX_THREADS);
    kernels[kernel_count++] = kernel;
}

host_kernel *host_kernel_at(size_t index)
{
    return index < kernel_count ? &kernels[index] : NULL;
}

/* The threads stay between grids, since a sanitizer makes them slow to start. */
static sem_t starts[MAX_THREADS], finished;
static uint32_t started_threads;

static struct {
    const host_kernel *kernel;
    uint32_t groups;
    const void *parameters;
    pthread_barrier_t barrier;
} grid;

static _Thread_local uint32_t thread, group;
static _Thread_local bool met_barrier;

uint32_t host_thread_index(void)
{
    return thread;
}

uint32_t host_group_index(void)
{
    return group;
}

void host_barrier(void)
{
    met_barrier = true;
    pthread_barrier_wait(&grid.barrier);
}

static void *serve(void *start)
{
    thread = (uint32_t)((sem_t *)start - starts);
    while (sem_wait(start) == 0) {
        for (group = 0; group < grid.groups; group++) {
            met_barrier = false;
            grid.kernel->body(grid.parameters);
            /* The next group takes over the shared memory. */
            if (met_barrier)
                host_barrier();
        }
        sem_post(&finished);
    }
    return NULL;
}

static void start_threads(uint32_t count)
{
    if (started_threads == 0)
        sem_init(&finished, 0, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    for (; started_threads < count; started_threads++) {
        pthread_t id;
        sem_init(&starts[started_threads], 0, 0);
        assert_int_equal(pthread_create(&id, &attributes, serve, &starts[started_threads]), 0);
    }
    pthread_attr_destroy(&attributes);
}

void host_grid_run(const host_kernel *kernel, uint32_t groups, const void *parameters)
{
    start_threads(kernel->threads);
    grid.kernel = kernel;
    grid.groups = groups;
    grid.parameters = parameters;
    pthread_barrier_init(&grid.barrier, NULL, kernel->threads);
    for (uint32_t i = 0; i < kernel->threads; i++)
        sem_post(&starts[i]);
    struct timespec deadline = {.tv_sec = time(NULL) + 60};
    for (uint32_t i = 0; i < kernel->threads; i++) {
        if (sem_timedwait(&finished, &deadline) != 0) {
            fprintf(stderr, "%s hangs: do all its threads reach each barrier?\n", kernel->name);
            _Exit(EXIT_FAILURE);
        }
    }
    pthread_barrier_destroy(&grid.barrier);
}
