/* Child processes that never outlive the command. */
#ifndef KPICK_CLI_BASE_CHILDREN_H
#define KPICK_CLI_BASE_CHILDREN_H

#include <stdio.h>
#include <sys/types.h>

#include <kpick/kpick.h>

typedef struct {
    pid_t pid;  /* 0 until started */
    int status; /* from waitpid, once ended */
    bool ended;
    bool stopped;
} child;

/* The child exits with what `body` returns. The kernel kills it if the command dies first. */
kpick_status child_start(child *process, int (*body)(void *argument), void *argument);

/* Brings `ended` and `stopped` up to date, without waiting. */
void child_poll(child *process);

/* Kills those that still run, and waits for them. */
void children_end(child *processes, size_t count);

typedef struct {
    char text[80];
} ending_string;

/* "exited with status 1", "was killed by signal 9 (Killed)" */
ending_string child_ending_text(const child *process);

/* Zeroed memory that later children share. NULL for lack of memory. */
void *shared_memory_create(size_t size);
void shared_memory_destroy(void *memory, size_t size);

/* Returns early on a signal. */
void sleep_ns(uint64_t length);

/* How much of a sleep that began at start_ns counts towards a child's deadline: all of it, or only
 * what was planned if it took so long that both must have been suspended, as by Ctrl-Z. */
uint64_t counted_sleep_ns(uint64_t start_ns, uint64_t planned_ns);

/* Sleeps, polls the child, and gives the time that counts. */
uint64_t child_poll_after(child *process, uint64_t length_ns);

/* One of `parts` equal shares of the time up to a deadline on monotonic_ns(); 1 ns once past it. */
uint64_t share_of_time(uint64_t deadline_ns, size_t parts);

/* From now on SIGINT, SIGTERM and SIGHUP are only noted, so that children can be waited for. */
void interruption_defer(void);

/* The signal noted, or 0. */
int interruption(void);

/* Dies of the signal noted, if any, as a shell expects. */
void interruption_deliver(void);

#endif
