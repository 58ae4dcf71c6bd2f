/* Mutexes that survive fork. They come from one fixed pool, all of which is held across a fork, so
 * a child never inherits one that is locked. Unrelated objects may share a mutex: hold one at a
 * time, briefly, and never while running the application's code or waiting on a file. */
#ifndef KPICK_SUPPORT_LOCK_H
#define KPICK_SUPPORT_LOCK_H

#include <pthread.h>

/* Never fails, and needs no release. */
pthread_mutex_t *lock_from_pool(void);

/* Starts fork_generation counting, as lock_from_pool does too. */
void watch_forks(void);

/* Rises in each forked child, whose other threads are gone along with whatever they had begun. */
unsigned fork_generation(void);

#endif
