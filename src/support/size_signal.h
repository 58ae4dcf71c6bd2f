/* A write past RLIMIT_FSIZE sends its thread SIGXFSZ, which by default kills the process. Between
 * these two calls the write only fails, with EFBIG. */
#ifndef KPICK_SUPPORT_SIZE_SIGNAL_H
#define KPICK_SUPPORT_SIZE_SIGNAL_H

#include <errno.h>
#include <signal.h>
#include <time.h>

static inline sigset_t size_signal_alone(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    return signals;
}

/* Gives the thread's usual mask. */
static inline sigset_t size_signal_block(void)
{
    sigset_t blocked = size_signal_alone(), usual;
    pthread_sigmask(SIG_BLOCK, &blocked, &usual);
    return usual;
}

/* `error` is the write's errno value, or 0. */
static inline void size_signal_restore(const sigset_t *usual, int error)
{
    sigset_t blocked = size_signal_alone();
    if (error == EFBIG)
        sigtimedwait(&blocked, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, usual, NULL);
}

#endif
