#include "cli/check/worker.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/error.h"
#include "support/monotonic.h"

typedef struct {
    const check_request *request;
    const char *device;
    const json_t *cases;
    worker_desk *desk;
    int channel;
} worker_brief;

static bool answer_and_await(int channel, size_t *case_index)
{
    fflush(stdout);
    if (send(channel, "", 1, MSG_NOSIGNAL) != 1)
        return false;
    ssize_t length;
    do
        length = recv(channel, case_index, sizeof *case_index, 0);
    while (length < 0 && errno == EINTR);
    return length == sizeof *case_index;
}

static int serve(void *argument)
{
    const worker_brief *brief = argument;
    worker_desk *desk = brief->desk;
    /* Plugins and drivers also print on standard output, which is for results. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    suite_pair suites = {0};
    if (suites_open(brief->request, brief->device, &desk->state, &suites) != EXIT_HOLDS) {
        result_blame(&desk->result, CASE_FAIL, NULL, kpick_last_error());
        return 1;
    }
    for (size_t index; answer_and_await(brief->channel, &index);) {
        uint64_t start_ns = monotonic_ns();
        run_case(&suites, json_array_get(brief->cases, index), &desk->state, &desk->result);
        desk->result.elapsed_ns = monotonic_ns() - start_ns;
    }
    return 0;
}

kpick_status check_worker_start(check_worker *worker, const check_request *request,
                                const char *device, const json_t *cases)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(KPICK_ERROR_LIMIT, "cannot start a worker: %s", strerror(errno));
    worker->channel = ends[0];
    worker->desk = shared_memory_create(sizeof *worker->desk);
    worker_brief brief = {request, device, cases, worker->desk, ends[1]};
    kpick_status status = worker->desk ? child_start(&worker->process, serve, &brief)
                                       : error_no_memory("starting a worker");
    close(ends[1]);
    if (!worker->desk)
        close(ends[0]);
    return status;
}

void check_worker_send(const check_worker *worker, size_t case_index)
{
    worker->desk->result = (case_result){0};
    send(worker->channel, &case_index, sizeof case_index, MSG_NOSIGNAL);
}

bool check_worker_has_answered(const check_worker *worker)
{
    char answer;
    return recv(worker->channel, &answer, 1, MSG_DONTWAIT) == 1;
}

void check_worker_end(check_worker *worker)
{
    if (!worker->desk)
        return;
    children_end(&worker->process, 1);
    close(worker->channel);
    shared_memory_destroy(worker->desk, sizeof *worker->desk);
    *worker = (check_worker){0};
}
