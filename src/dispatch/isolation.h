/* A workbench in a forked child, so that an impl which crashes or hangs takes only that with it. */
#ifndef KPICK_DISPATCH_ISOLATION_H
#define KPICK_DISPATCH_ISOLATION_H

#include <sys/types.h>

#include "dispatch/workbench.h"
#include "support/child.h"

typedef child isolation;

/* As workbench_run, on a copy of the bench and of all memory. It starts a child if there is none. A
 * child that dies, or passes the request's timeout, is the impl's failure. */
bench_reply isolation_run(isolation *apart, workbench *bench, const bench_request *request);

/* Ends the child, if there is one. */
void isolation_end(isolation *apart);

#endif
