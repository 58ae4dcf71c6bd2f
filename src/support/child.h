/* The supervisor of child processes, for the library's isolation and for the command's workers. */
#ifndef KPICK_SUPPORT_CHILD_H
#define KPICK_SUPPORT_CHILD_H

#include <sys/types.h>

#include <kpick/kpick.h>

enum { MOST_CHILDREN_AWAITED = 256 };

/* Starts zeroed. */
typedef struct {
    pid_t pid;
    int channel; /* a stream socket, whose other end is the child's */
    int status;  /* from waitpid; -1 if the application has taken it */
    bool ended, stopped;
    uint64_t step, step_ns, looked_at_ns; /* its latest step, and how long that has taken */
} child;

/* The child exits when `body` returns. The kernel kills it if this thread ends first. */
kpick_status child_start(child *self, void (*body)(int channel, void *user), void *user);

/* Returns when one of them writes, and in any case within a few milliseconds. */
void children_await(child *const *all, size_t count);

/* Brings it up to date, without waiting. Its deadline starts again whenever `step` changes. Gives
 * whether it is still running past that. */
bool child_is_overdue(child *self, uint64_t step, uint64_t limit_ns);

/* Many end sooner if all are killed first, since each needs a turn on the CPU to die. */
void child_kill(const child *self);

/* Kills it if need be, and waits for it. Accepts one that never started. The caller closes the
 * channel, which may still hold its last words. */
void child_end(child *self);

/* The signal that ended it, or 0. */
int child_signal(const child *self);

#endif
