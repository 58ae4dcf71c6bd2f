/* Time within a run that the impl's own runtime has said was not the impl's doing. */
#ifndef KPICK_MEASURE_EXCUSE_H
#define KPICK_MEASURE_EXCUSE_H

#include "race/sample.h"

/* Running totals, of one thread. */
typedef struct {
    uint64_t ns;
    uint32_t doubts;
} excuses;

/* Each timed interval lies between these two, which nest. The second takes what was excused off a
 * sample that is not yet divided by its runs. */
excuses excuses_begin(void);
sample excuses_end(excuses before, sample taken);

#endif
