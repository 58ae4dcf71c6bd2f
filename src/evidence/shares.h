/* Each op's share of a suite's time, and what speeding it up could gain overall (Amdahl's law). */
#ifndef KPICK_EVIDENCE_SHARES_H
#define KPICK_EVIDENCE_SHARES_H

#include <jansson.h>
#include <stdbool.h>

/* `times` is an object that starts empty. False for lack of memory. */
bool shares_add(json_t *times, const char *op, double calls, double estimate_ns);

/* A list of {op, time_ns, share, gain_if_twice_as_fast, gain_limit}, the largest first, for you to
 * free. NULL for lack of memory. */
json_t *shares_json(json_t *times);

#endif
