/* Notes what a race is told. */
#include <stdlib.h>

#include "race/state.h"

bool history_reserve(race *contest)
{
    if (contest->history_count + contest->out < contest->history_capacity)
        return true;
    uint32_t held = contest->history_capacity, capacity = held == 0 ? 2 : held < 8 ? 16 : 2 * held;
    race_entry *history = realloc(contest->history, capacity * sizeof *history);
    if (!history)
        return false;
    contest->history = history;
    contest->history_capacity = capacity;
    return true;
}

static void append(race *contest, race_entry entry)
{
    uint32_t started = contest->issued - contest->issued_at_last_entry;
    contest->issued_at_last_entry = contest->issued;
    contest->lost_an_entry |= started > RACE_MAX_STARTED;
    entry.started = started & RACE_MAX_STARTED;
    contest->history[contest->history_count++] = entry;
}

void history_add_answer(race *contest, race_trial trial, race_entry entry)
{
    if (contest->verdict != RACE_UNDECIDED)
        return;
    uint32_t behind = contest->entrants[trial.entrant].report.trials - 1 - trial.number;
    entry.entrant = trial.entrant & RACE_MAX_ENTRANT;
    entry.behind = behind & RACE_MAX_BEHIND;
    append(contest, entry);
}

void history_add(race *contest, race_entry entry)
{
    if (history_reserve(contest))
        append(contest, entry);
    else
        contest->lost_an_entry = true;
}

const race_entry *race_history(const race *contest, uint32_t *count)
{
    *count = contest->history_count;
    return contest->history;
}

bool race_history_is_complete(const race *contest)
{
    return !contest->lost_an_entry;
}
