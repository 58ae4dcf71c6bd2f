#include "support/lock.h"

#include <stdatomic.h>
#include <stddef.h>

enum { POOL_SIZE = 32 };

static struct {
    _Alignas(64) pthread_mutex_t mutex;
} pool[POOL_SIZE];
static pthread_once_t pool_once = PTHREAD_ONCE_INIT;
static atomic_uint handed_out;
static atomic_uint generation;

static void lock_pool(void)
{
    for (size_t i = 0; i < POOL_SIZE; i++)
        pthread_mutex_lock(&pool[i].mutex);
}

static void unlock_pool(void)
{
    for (size_t i = 0; i < POOL_SIZE; i++)
        pthread_mutex_unlock(&pool[i].mutex);
}

static void enter_child(void)
{
    atomic_fetch_add(&generation, 1);
    unlock_pool();
}

static void make_pool(void)
{
    for (size_t i = 0; i < POOL_SIZE; i++)
        pthread_mutex_init(&pool[i].mutex, NULL);
    pthread_atfork(lock_pool, unlock_pool, enter_child);
}

void watch_forks(void)
{
    pthread_once(&pool_once, make_pool);
}

pthread_mutex_t *lock_from_pool(void)
{
    watch_forks();
    return &pool[atomic_fetch_add(&handed_out, 1) % POOL_SIZE].mutex;
}

unsigned fork_generation(void)
{
    return atomic_load_explicit(&generation, memory_order_relaxed);
}
