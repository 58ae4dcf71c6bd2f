/* Compares two entrants by their samples. docs/selection.md gives the reasoning. */
#ifndef KPICK_RACE_JUDGE_H
#define KPICK_RACE_JUDGE_H

#include "race/tally.h"

enum { SAMPLES_TO_TRUST_MEANS = 16 };

typedef enum {
    RIVAL_OPEN,          /* both need more samples */
    RIVAL_WAITING,       /* it looks slower, but the leader has yet to show that it has no spikes */
    RIVAL_LIKELY_SLOWER, /* unproven, and not worth more trials now */
    RIVAL_SLOWER,
    RIVAL_TIED,
} rival_standing;

typedef struct {
    double resolution_ns; /* differences below this are the clock's */
    double step_ns;       /* of that clock, if what its steps hide is a tie; else 0 */
    bool exact_counts;    /* no more samples will come, so ask for fewer */
    bool is_last;         /* the budget has run out */
    bool may_tie;         /* the clock is fine enough to show one */
    bool may_leave;       /* the rival has run often enough to be past any early stalls */
} judge_terms;

/* Whether `challenger` is the better bet, however slightly. */
bool judge_prefers(const summary *challenger, const summary *leader);

rival_standing judge_rival(const summary *leader, const summary *rival, judge_terms terms);

/* Of a rival that is tied only within the clock's steps: whether it is likely to be slower. */
bool judge_is_behind(const summary *leader, const summary *rival);

#endif
