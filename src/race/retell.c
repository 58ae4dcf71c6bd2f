#include "race/retell.h"

#include <stdlib.h>

#include "race/state.h"

/* The race counts them. */
typedef struct {
    race_trial trials[RETELL_MAX_TRIALS_OUT];
} trials_out;

static retelling start_trials(race *contest, trials_out *out, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (contest->out == RETELL_MAX_TRIALS_OUT)
            return RETOLD_OTHER_TRIAL;
        race_step step = race_next(contest, &out->trials[contest->out]);
        if (step != RACE_RUN)
            return step == RACE_NO_MEMORY ? RETOLD_NO_MEMORY
                   : step == RACE_OVER    ? RETOLD_PAST_VERDICT
                                          : RETOLD_OTHER_TRIAL;
    }
    return contest->verdict == RACE_UNDECIDED ? RETOLD_ALL : RETOLD_PAST_VERDICT;
}

static retelling answer(race *contest, trials_out *out, const race_entry *entry)
{
    uint32_t number = contest->entrants[entry->entrant].report.trials - 1 - entry->behind;
    for (uint32_t at = contest->out; at-- > 0;) {
        race_trial trial = out->trials[at];
        if (trial.entrant != entry->entrant || trial.number != number)
            continue;
        out->trials[at] = out->trials[contest->out - 1];
        if (entry->news == TOLD_SAMPLE)
            race_record(contest, trial, entry->taken);
        else if (entry->news == TOLD_DECLINE)
            race_decline(contest, trial);
        else
            race_void(contest, trial);
        return RETOLD_ALL;
    }
    return RETOLD_OTHER_TRIAL;
}

static retelling tell(race *contest, trials_out *out, const race_entry *entry)
{
    retelling result = start_trials(contest, out, entry->started);
    if (result != RETOLD_ALL)
        return result;
    if (entry->news == TOLD_WITHDRAWAL)
        race_withdraw(contest, entry->entrant);
    else if (entry->news == TOLD_SURCHARGE)
        race_set_surcharge(contest, entry->entrant, entry->taken.elapsed_ns);
    else if (entry->news == TOLD_TO_GO_ON)
        race_go_on(contest);
    else
        return answer(contest, out, entry);
    return RETOLD_ALL;
}

retelling race_retell(race *contest, const race_entry *history, uint32_t count, uint32_t *told)
{
    trials_out *out = calloc(1, sizeof *out);
    retelling result = out ? RETOLD_ALL : RETOLD_NO_MEMORY;
    for (*told = 0; result == RETOLD_ALL && *told < count; *told += result == RETOLD_ALL)
        result = tell(contest, out, &history[*told]);
    free(out);
    return result;
}
