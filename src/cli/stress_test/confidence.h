/* How high a rate could be, given a count. */
#ifndef KPICK_CLI_STRESS_TEST_CONFIDENCE_H
#define KPICK_CLI_STRESS_TEST_CONFIDENCE_H

#include <stdint.h>

/* The exact (Clopper-Pearson) one-sided 95% bound: the rate at which this many events or fewer
 * would be seen 5% of the time. */
double rate_upper_bound_95(uint64_t events, uint64_t tries);

#endif
