/* Ranges such as 1..512. Their corners are the first cases, and the rest go where the winner
 * changes. Such an entry has "up_to", its range's last shape, and once decided "costs_ns". */
#ifndef KPICK_CLI_TUNE_RANGES_H
#define KPICK_CLI_TUNE_RANGES_H

#include <jansson.h>

enum { MAX_RANGED_INTEGERS = 4, MAX_RANGE_CASES = 512 };

/* The entries to tune next, under their keys; an empty object if there are none. */
json_t *ranges_next_cases(json_t *cases);

/* Small shapes go first, so that a short budget finds the most. NULL if all are decided. */
json_t *ranges_cheapest_open(json_t *cases);

/* Sorts the ranges' cases, and gives a list of {op, below, above, from, to}: the impl `from` is
 * best up to the shape `below`, and `to` from `above`. */
json_t *ranges_conclude(json_t *cases);

#endif
