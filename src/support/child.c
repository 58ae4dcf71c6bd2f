#include "support/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"
#include "support/monotonic.h"

enum { GLANCE_MS = 5, SUSPENDED_NS = 200000000 };

kpick_status child_start(child *self, void (*body)(int channel, void *user), void *user)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(KPICK_ERROR_LIMIT, "cannot start a process: no socket: %s",
                         strerror(errno));
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* The parent may have died before the request took effect. */
        if (getppid() == parent)
            body(ends[1], user);
        _exit(0);
    }
    int error = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error_set(KPICK_ERROR_LIMIT, "cannot start a process: %s", strerror(error));
    }
    *self = (child){pid, ends[0], .looked_at_ns = monotonic_ns()};
    return KPICK_OK;
}

void children_await(child *const *all, size_t count)
{
    struct pollfd watched[MOST_CHILDREN_AWAITED];
    for (size_t i = 0; i < count; i++)
        watched[i] =
            (struct pollfd){all[i]->pid && !all[i]->ended ? all[i]->channel : -1, POLLIN, 0};
    poll(watched, count, GLANCE_MS);
}

static void reap(child *self, int options)
{
    while (self->pid && !self->ended) {
        int status = -1;
        pid_t found = waitpid(self->pid, &status, options);
        if (found == 0)
            return;
        if (found < 0 && errno == EINTR)
            continue;
        self->status = status;
        self->stopped = found > 0 && WIFSTOPPED(status);
        self->ended = found < 0 || WIFEXITED(status) || WIFSIGNALED(status);
    }
}

/* The channel need not close when the child dies, since a process that it forked may hold it. */
bool child_is_overdue(child *self, uint64_t step, uint64_t limit_ns)
{
    reap(self, WNOHANG | WUNTRACED | WCONTINUED);
    uint64_t now_ns = monotonic_ns(), gap_ns = now_ns - self->looked_at_ns;
    /* After so long a gap both must have been suspended, as by Ctrl-Z. */
    gap_ns = gap_ns < SUSPENDED_NS ? gap_ns : GLANCE_MS * UINT64_C(1000000);
    self->step_ns = step == self->step ? self->step_ns + gap_ns : 0;
    self->step = step;
    self->looked_at_ns = now_ns;
    return !self->ended && self->step_ns > limit_ns;
}

void child_kill(const child *self)
{
    if (self->pid && !self->ended)
        kill(self->pid, SIGKILL);
}

void child_end(child *self)
{
    reap(self, WNOHANG);
    child_kill(self);
    reap(self, 0);
}

int child_signal(const child *self)
{
    return self->ended && self->status != -1 && WIFSIGNALED(self->status) ? WTERMSIG(self->status)
                                                                          : 0;
}
