/* Time within a run that the impl's own runtime has said was not the impl's doing. */
#ifndef KPICK_MEASURE_EXCUSE_H
#define KPICK_MEASURE_EXCUSE_H

#include "measure/host_clock.h"
#include "race/sample.h"

/* Running totals, of one thread. */
typedef struct {
    uint64_t ns;
    uint32_t doubts;
    const host_clock *clock; /* of the innermost interval; NULL outside any */
} excuses;

/* Each timed interval lies between these two, which nest. The second takes what was excused off a
 * sample that is not yet divided by its runs. */
excuses excuses_begin(const host_clock *clock);
sample excuses_end(excuses before, sample taken);

/* The clock that is timing this thread; 0 if none is. */
uint64_t excuse_clock_ns(void);

#endif
