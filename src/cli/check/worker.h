/* A process that checks one arch's cases, one at a time, as its parent hands them over. */
#ifndef KPICK_CLI_CHECK_WORKER_H
#define KPICK_CLI_CHECK_WORKER_H

#include "cli/base/children.h"
#include "cli/check/request.h"
#include "cli/check/run_case.h"

/* Shared with the parent, which reads it only once the worker has answered or ended. */
typedef struct {
    worker_state state;
    case_result result;
} worker_desk;

/* Starts zeroed. */
typedef struct {
    child process;
    int channel;       /* a case's number goes out; a byte comes back when ready, and after each */
    worker_desk *desk; /* NULL unless started */
} check_worker;

kpick_status check_worker_start(check_worker *worker, const check_request *request,
                                const char *device, const json_t *cases);

/* A worker that has died shows in its process, and not here. */
void check_worker_send(const check_worker *worker, size_t case_index);
bool check_worker_has_answered(const check_worker *worker);

/* Kills it if need be. Accepts one that is not started. */
void check_worker_end(check_worker *worker);

#endif
