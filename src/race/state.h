/* A race's state, private to this folder. */
#ifndef KPICK_RACE_STATE_H
#define KPICK_RACE_STATE_H

#include "race/judge.h"
#include "race/race.h"
#include "race/steps.h"

typedef struct {
    entrant_report report;
    tally samples;
    summary summary; /* as of the latest review */
    uint64_t latest_ns;
    bool changed; /* since then */
    rival_standing standing;
    double surcharge_ns;
    uint32_t runs; /* trials that it carried out */
    uint32_t out;  /* trials not yet answered */
    uint32_t declines_in_a_row;
} entrant;

struct race {
    race_rules rules;
    race_verdict verdict;
    uint32_t leader;
    uint32_t reviews;
    uint32_t runs_before_leaving;
    uint64_t random;

    uint32_t *field; /* who runs in this round, in order */
    uint32_t field_size;
    uint32_t position;
    uint32_t rounds;
    uint32_t next_review_round;

    uint32_t issued;
    uint32_t out;
    double spent_ns;

    clock_doubts doubts;
    clock_steps steps;

    race_entry *history;
    uint32_t history_count;
    uint32_t history_capacity;
    uint32_t issued_at_last_entry;
    bool lost_an_entry;

    entrant entrants[];
};

static inline bool is_racing(const entrant *who)
{
    return who->report.state == ENTRANT_RACING;
}

/* race_next, short of handing out a trial. */
void race_go_on(race *contest);

/* Makes room for one entry more than the answers to the trials that are out. */
bool history_reserve(race *contest);

/* An answer has its room already, and is dropped if it comes after the verdict. */
void history_add_answer(race *contest, race_trial trial, race_entry entry);
void history_add(race *contest, race_entry entry);

/* Ranks the entrants, and sets the field to those that need more trials: none if all is settled. */
void race_review(race *contest, bool is_last);

/* Gives the verdict, on the latest review. */
void race_conclude(race *contest);

#endif
