/* Jobs in child processes. The command itself loads no plugin and no driver, so a crash or hang
 * costs only that job, and each fork of it is a fresh process to them. */
#ifndef KPICK_CLI_WORKER_H
#define KPICK_CLI_WORKER_H

#include "cli/base/base.h"
#include "support/child.h"

/* Shared with the parent, which reads only the atomic fields while the worker runs. */
typedef struct {
    _Atomic uint64_t beats;        /* each starts the deadline again */
    _Atomic uint64_t limit_ns;     /* if not 0, in place of the parent's */
    char step[160];                /* what it is about to do, as in "opening cuda:0" */
    char impl[KPICK_MAX_NAME + 1]; /* or to run; else "" */
    char device[KPICK_MAX_NAME + 1];
    bool is_worker, finished; /* it returned or gave up, and did not crash */
    bool lost_output;         /* the library could not write the cache or a calibration */
    exit_status status;
    kpick_status code;
    char failure[4096];
    void *data; /* the job's, which is shared too */
} worker_state;

extern worker_state *own_state;    /* the command has one too */
extern void (*end_children)(void); /* for give_up, once there are any */

/* Gives up, and leaves a status for the parent. */
#define give_up_with(status, ...) (own_state->code = (status), give_up(EXIT_FAILED, __VA_ARGS__))

void worker_step(const char *format, ...) LIKE_PRINTF(1);

/* Takes a JSON object or list, for the parent. */
void worker_send(json_t *message);

/* Answers the parent, and waits for its next number. False once it has gone. */
bool worker_receive(size_t *number);

/* Starts zeroed, and must stay at one address. */
typedef struct worker {
    child process;
    worker_state *state;
    size_t data_size;
    FILE *inbox;
    char *sent;
    size_t sent_size, taken;
    uint64_t passed_ns; /* the deadline at which it was killed; else 0 */
    struct worker *prev, *next;
} worker;

/* The job gets a shared copy of the data, and prints to standard error alone. */
void worker_start(worker *self, void (*job)(void *data), const void *data, size_t size);

/* Never waits. Gives whether it still runs, having killed it if it was past its deadline. */
bool worker_attend(worker *self, uint64_t limit_ns);

/* Attends it to its end, or to an interruption. */
void worker_await(worker *self, uint64_t limit_ns);

/* Its next whole message, which you own; or NULL. */
json_t *worker_message(worker *self);

/* "exited with status 1", "was killed by signal 9 (Killed)" */
word_list worker_ending(const worker *self);

/* Kills them all, and waits for them. Each still needs closing. */
void workers_end(void);

/* Kills it if need be, and leaves it zeroed. */
void worker_close(worker *self);

typedef struct {
    exit_status status;
    kpick_status code;
    char failure[TEXT_BYTES]; /* with the job's latest step, and the end of what it printed */
    bool lost_output;
} job_end;

/* A whole job. Its data comes back however it ends, and its messages join the list, if any. */
job_end run_isolated(void (*job)(void *data), void *data, size_t size, uint64_t timeout_ns,
                     json_t *messages);

/* Zeroed memory that later children share. */
void *allocate_shared(size_t size);

/* Returns early on a signal. */
void sleep_ns(uint64_t length);

/* One of `parts` equal shares of the time up to a deadline on monotonic_ns(); 1 ns once past it. */
uint64_t share_of_time(uint64_t deadline_ns, size_t parts);

/* Once there are children, SIGINT, SIGTERM and SIGHUP are only noted, so that they can be waited
 * for. */
void interruption_defer(void);
int interruption(void);

/* Dies of the signal noted, if any, as a shell expects. */
void interruption_deliver(void);

#endif
