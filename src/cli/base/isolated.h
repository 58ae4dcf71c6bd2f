/* A job in a child process, so that a driver's crash or hang costs only that job, and so that the
 * command itself never starts a driver and can go on forking. */
#ifndef KPICK_CLI_BASE_ISOLATED_H
#define KPICK_CLI_BASE_ISOLATED_H

#include "cli/base/inbox.h"

/* The job works on `data`, which comes back however the job ends. Gives the job's status and
 * message; else KPICK_ERROR_TIMEOUT, or KPICK_ERROR_DRIVER for a crash. A failure's message has the
 * job's latest step and the end of what it wrote on standard error. */
kpick_status run_isolated(kpick_status (*job)(void *data), void *data, size_t size,
                          uint64_t timeout_ns);

/* The same, for a job that writes to an open inbox. */
kpick_status run_isolated_into(kpick_status (*job)(void *data), void *data, size_t size,
                               uint64_t timeout_ns, inbox *results);

/* Says what the job is about to do, as in "opening cuda:0". Does nothing outside a job. */
void isolated_step(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
