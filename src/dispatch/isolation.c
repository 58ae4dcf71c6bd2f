#include "dispatch/isolation.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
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
static void serve_requests(int socket, void *bench)
{
    /* An impl that calls exit must not run the application's handlers, or flush its files. */
    atexit(end_at_once);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The application's crash handlers are not for a crash that is expected. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], SIG_DFL);

    for (;;) {
        bench_request request;
        ssize_t size = recv(socket, &request, sizeof request, MSG_WAITALL);
        if (size < 0 && errno == EINTR)
            continue;
        if (size != sizeof request)
            return;
        child_reply answer;
        memset(&answer, 0, sizeof answer);
        answer.reply = workbench_run(bench, &request);
        answer.failure = error_take_impl_failure(answer.reply.outcome.result.code);
        if (answer.reply.outcome.result.status != KPICK_OK)
            snprintf(answer.error, sizeof answer.error, "%s", kpick_last_error());
        send(socket, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}

void isolation_end(isolation *apart)
{
    child_end(apart);
    if (apart->pid)
        close(apart->channel);
    *apart = (isolation){0};
}

static int blame_impl(isolation *apart, uint64_t timeout_ns)
{
    char reason[128] = "it ended its process";
    int signal_number = child_signal(apart), code = apart->ended ? ECHILD : ETIMEDOUT;
    isolation_end(apart);
    if (code == ETIMEDOUT)
        snprintf(reason, sizeof reason, "it had not returned after %s",
                 duration_text((double)timeout_ns).text);
    else if (signal_number)
        snprintf(reason, sizeof reason, "it crashed with signal %d (%s)", signal_number,
                 strsignal(signal_number));
    /* SIGKILL most likely means that the system ran short of memory. */
    return kpick_fail(signal_number == SIGKILL ? KPICK_FAULT_TRANSIENT : KPICK_FAULT_IMPL, code,
                      reason);
}

bench_reply isolation_run(isolation *apart, workbench *bench, const bench_request *request)
{
    child_reply answer = {0};
    if (!apart->pid)
        answer.reply.outcome.result.status = child_start(apart, serve_requests, bench);
    if (!apart->pid)
        return answer.reply;

    send(apart->channel, request, sizeof *request, MSG_NOSIGNAL);
    uint64_t step = apart->step + 1, start_ns = monotonic_ns();
    uint64_t limit_ns = device_deadline(request->how.timeout_ns) - start_ns;
    while (recv(apart->channel, &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer) {
        if (apart->ended || child_is_overdue(apart, step, limit_ns))
            return (bench_reply){.outcome.result.code = blame_impl(apart, request->how.timeout_ns)};
        children_await(&apart, 1);
    }
    const run_result *result = &answer.reply.outcome.result;
    if (result->status != KPICK_OK)
        error_record("%s", answer.error);
    else if (result->code != 0 && result->code != KPICK_DECLINE)
        kpick_fail(answer.failure.fault, result->code, answer.failure.reason);
    return answer.reply;
}
