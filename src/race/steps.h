/* Notices a coarse clock: like intervals differ by just one step, which all intervals share. */
#ifndef KPICK_RACE_STEPS_H
#define KPICK_RACE_STEPS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t divisor_ns; /* of every interval so far */
    bool seen;           /* steps of that size, too few to an interval to show 2% */
} clock_steps;

/* `like_ns` is an earlier interval of the same work, or the same value if there is none. */
static inline void steps_note(clock_steps *steps, uint64_t interval_ns, uint64_t like_ns)
{
    for (uint64_t rest = interval_ns; rest != 0;) {
        uint64_t next = steps->divisor_ns % rest;
        steps->divisor_ns = rest;
        rest = next;
    }
    uint64_t change_ns = interval_ns > like_ns ? interval_ns - like_ns : like_ns - interval_ns;
    steps->seen |= change_ns > 0 && change_ns == steps->divisor_ns && interval_ns / 50 < change_ns;
}

#endif
