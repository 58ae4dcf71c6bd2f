/* A loser's challenge to a locked-in winner: a race of the two whose trials are blocks of calls,
 * and which ends at once unless the loser's first block shows promise. These need the op's lock. */
#ifndef KPICK_DISPATCH_CHALLENGE_H
#define KPICK_DISPATCH_CHALLENGE_H

#include "dispatch/lineup.h"
#include "dispatch/trial.h"

/* False while the block's last runs are out, or if the race has no more trials. */
bool challenge_next_run(const call *work, lineup *field, assignment *task);

/* Gives whether the challenger has won, and the race is to be concluded. Else the winner may have
 * survived, and the race be gone. */
bool challenge_take_run(const assignment *task, const trial_outcome *outcome, sample taken,
                        double slack_ns);

#endif
