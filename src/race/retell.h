/* Runs a race again from its history, which may have been edited or damaged. */
#ifndef KPICK_RACE_RETELL_H
#define KPICK_RACE_RETELL_H

#include "race/race.h"

enum { RETELL_MAX_TRIALS_OUT = 8192 };

typedef enum {
    RETOLD_ALL,
    RETOLD_PAST_VERDICT, /* the race was over before this entry */
    RETOLD_OTHER_TRIAL,  /* it did not hand out the trial that this entry answers */
    RETOLD_NO_MEMORY,
} retelling;

/* Tells a new race each entry, whose entrants must be its own. *told counts those that fitted. */
retelling race_retell(race *contest, const race_entry *history, uint32_t count, uint32_t *told);

#endif
