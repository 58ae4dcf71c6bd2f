/* A race among a record's candidates, and what becomes of its result. */
#ifndef KPICK_DISPATCH_LINEUP_H
#define KPICK_DISPATCH_LINEUP_H

#include "dispatch/record.h"
#include "measure/device_run.h"

struct lineup {
    race *race;
    race_rules rules;
    uint32_t reviews_seen;
    uint32_t trials_out;
    candidate *entrants[];
};

/* ---- These need the op's lock. ---- */

/* Needs a usable candidate. After a provisional verdict, those already shown slower stay out. NULL
 * for lack of memory. */
lineup *lineup_create(shape_record *record, double budget_ns, double resolution_ns);

void lineup_withdraw(lineup *field, const candidate *who);

/* Lets fallbacks follow the race's ranking so far. */
void lineup_share_ranking(lineup *field);

/* Makes a finished race the record's decision. Returns false, deciding nothing, if no entrant is
 * left to win. Destroys the lineup if it is the record's live one. */
bool lineup_conclude(shape_record *record, lineup *field, uint64_t now_ns);

/* ---- These run the application's log, so hold no lock. ---- */

void lineup_log_trial(const candidate *runner, race_trial trial, bool warmup,
                      const run_result *result);

/* Logs the record's decision, and caches it if the context keeps such a verdict. */
void lineup_announce(shape_record *record);

/* ---- These need only that no other thread is using the lineup. ---- */

/* Accepts NULL. */
void lineup_destroy(lineup *field);

static inline bool lineup_has_trials_out(const lineup *field)
{
    return field->trials_out > 0;
}

/* A trial that held other ops' trials would be charged for their slow impls. Take a mark before
 * the run, and void the sample if it was nested and the race may. */
uint64_t lineup_mark_trial(void);
bool lineup_trial_was_nested(uint64_t mark);
bool lineup_may_void(const lineup *field, race_trial trial);

#endif
