#include "dispatch/isolation.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/monotonic.h"
#include "support/text.h"

/* With what the child's thread-local state held. */
typedef struct {
    bench_reply reply;
    impl_failure failure;
    char error[512];
} child_reply;

static void end_at_once(void)
{
    _exit(1);
}

/* Only the child gets here, and so the library never ends the application's own process. */
static _Noreturn void serve_requests(int socket, pid_t parent, workbench *bench)
{
    /* An impl that calls exit must not run the application's handlers, or flush its files. */
    atexit(end_at_once);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The application's crash handlers are not for a crash that is expected. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], SIG_DFL);

    while (getppid() == parent) {
        bench_request request;
        ssize_t size = recv(socket, &request, sizeof request, 0);
        if (size < 0 && errno == EINTR)
            continue;
        if (size != sizeof request)
            break;
        child_reply answer;
        memset(&answer, 0, sizeof answer);
        answer.reply = workbench_run(bench, &request);
        answer.failure = error_take_impl_failure(answer.reply.outcome.result.code);
        if (answer.reply.outcome.result.status != KPICK_OK)
            snprintf(answer.error, sizeof answer.error, "%s", kpick_last_error());
        send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

static kpick_status start_child(isolation *apart, workbench *bench)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(KPICK_ERROR_LIMIT, "cannot isolate trials: no socket: %s",
                         strerror(errno));
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        close(ends[0]);
        serve_requests(ends[1], parent, bench);
    }
    int fork_error = errno;
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return error_set(KPICK_ERROR_LIMIT, "cannot isolate trials: no process: %s",
                         strerror(fork_error));
    }
    *apart = (isolation){child, ends[0]};
    return KPICK_OK;
}

static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* Gives the wait status, or -1 if the application has reaped the child itself. */
static int reap(isolation *apart)
{
    if (!has_ended(apart->child))
        kill(apart->child, SIGKILL);
    int status = -1;
    while (waitpid(apart->child, &status, 0) < 0 && errno == EINTR)
        continue;
    close(apart->socket);
    *apart = (isolation){0};
    return status;
}

void isolation_end(isolation *apart)
{
    if (apart->child)
        reap(apart);
}

typedef enum { ANSWERED, ENDED, TIMED_OUT } wait_outcome;

/* The socket need not close when the child dies, since a process that it forked may hold it. */
static wait_outcome wait_for_answer(const isolation *apart, uint64_t deadline_ns, child_reply *out)
{
    enum { GLANCE_MS = 20 };
    for (;;) {
        struct pollfd watched = {.fd = apart->socket, .events = POLLIN};
        if (poll(&watched, 1, GLANCE_MS) > 0) {
            if (recv(apart->socket, out, sizeof *out, MSG_DONTWAIT) == sizeof *out)
                return ANSWERED;
            poll(NULL, 0, 1);
        }
        if (has_ended(apart->child))
            return ENDED;
        if (monotonic_ns() > deadline_ns)
            return TIMED_OUT;
    }
}

static int blame_impl(wait_outcome outcome, int status, uint64_t timeout_ns)
{
    char reason[128];
    if (outcome == TIMED_OUT)
        snprintf(reason, sizeof reason, "it had not returned after %s",
                 duration_text((double)timeout_ns).text);
    else if (status != -1 && WIFSIGNALED(status))
        snprintf(reason, sizeof reason, "it crashed with signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(reason, sizeof reason, "it ended its process");
    /* Most likely the system ran short of memory. */
    bool was_killed =
        outcome == ENDED && status != -1 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    return kpick_fail(was_killed ? KPICK_FAULT_TRANSIENT : KPICK_FAULT_IMPL,
                      outcome == TIMED_OUT ? ETIMEDOUT : ECHILD, reason);
}

bench_reply isolation_run(isolation *apart, workbench *bench, const bench_request *request)
{
    child_reply answer = {0};
    if (!apart->child)
        answer.reply.outcome.result.status = start_child(apart, bench);
    if (!apart->child)
        return answer.reply;

    send(apart->socket, request, sizeof *request, MSG_NOSIGNAL);
    wait_outcome outcome =
        wait_for_answer(apart, device_deadline(request->how.timeout_ns), &answer);
    if (outcome != ANSWERED)
        return (bench_reply){.outcome.result.code =
                                 blame_impl(outcome, reap(apart), request->how.timeout_ns)};

    const run_result *result = &answer.reply.outcome.result;
    if (result->status != KPICK_OK)
        error_record("%s", answer.error);
    else if (result->code != 0 && result->code != KPICK_DECLINE)
        kpick_fail(answer.failure.fault, result->code, answer.failure.reason);
    return answer.reply;
}
