/* A fixed piece of real CPU work, which no compiler can shorten. */
#ifndef KPICK_CLI_LOAD_LOOP_H
#define KPICK_CLI_LOAD_LOOP_H

#include <stdint.h>

void loop_run(uint64_t iterations);

/* Measures the undisturbed cost of one iteration, in a few milliseconds, even under load. */
double loop_iteration_ns(void);

#endif
