/* The same suite twice: on the device under test, and on the CPU for its references. */
#ifndef KPICK_CLI_CHECK_SUITES_H
#define KPICK_CLI_CHECK_SUITES_H

#include "cli/check/request.h"
#include "cli/workshop/workshop.h"

/* They last as long as their process, which is a child. On the CPU the two are one. */
typedef struct {
    workshop tested, trusted;
    uint32_t threaded; /* threads of the bundled threaded impls; 0: there are none */
    bool lacks_openmp; /* which is why there are none */
} suite_pair;

/* *out starts zeroed. A failure's cause is kpick_last_error. */
exit_status suites_open(const check_request *asked, const char *device, worker_state *state,
                        suite_pair *out);

#endif
