/* Counts and fails the allocations of kpick and Jansson. Link the test with $(WRAP_ALLOCATIONS). */
#ifndef KPICK_TESTS_ALLOCATIONS_H
#define KPICK_TESTS_ALLOCATIONS_H

#include <stdbool.h>

/* Starts counting afresh. Allocation `index` (from 0) fails, and with `stay_failed` so does each
 * later one. A negative index fails none. */
void allocations_fail_at(long index, bool stay_failed);

/* Attempted since allocations_fail_at. */
long allocations_count(void);

#endif
