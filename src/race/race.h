/* A race: samples in, the next trial or a decision out. It is pure: no clock, lock, file or
 * device, so the same rules and samples always give the same race. Entrants count from 0. */
#ifndef KPICK_RACE_RACE_H
#define KPICK_RACE_RACE_H

#include "race/sample.h"

#define RACE_NOBODY UINT32_MAX

/* Past exact counts, for an entrant whose every sample was lost. */
enum { RACE_SPARE_ROUNDS = 8 };

typedef struct race race;

typedef struct {
    uint32_t entrants;
    uint32_t fallback; /* leads until there are samples */
    bool fallback_runs_first;
    uint32_t incumbent;        /* stays on a tie; may be RACE_NOBODY */
    bool times_a_lone_entrant; /* for its estimate; else it wins at once */
    uint64_t seed;
    uint32_t active_trials; /* nonzero: exactly this many each, after warmup_trials */
    uint32_t warmup_trials;
    uint32_t max_trials; /* 0: the default for this many entrants */
    double budget_ns;    /* undisturbed time for trials past each entrant's first few; 0: any */
    double resolution_ns;
    bool ties_within_resolution; /* it is so fine that no difference worth having hides in it */
} race_rules;

typedef struct {
    uint32_t entrant;
    uint32_t number; /* among that entrant's trials, from 0 */
    uint32_t round;
} race_trial;

typedef enum {
    RACE_RUN,       /* run this trial, then answer with one of the three functions below */
    RACE_WAIT,      /* samples are still out */
    RACE_NO_MEMORY, /* nothing changed */
    RACE_OVER,
} race_step;

typedef enum { RACE_UNDECIDED, RACE_CLEAR, RACE_TIE, RACE_PROVISIONAL } race_verdict;

typedef enum {
    ENTRANT_RACING,
    ENTRANT_WINNER,
    ENTRANT_SLOWER,
    ENTRANT_TIED,
    ENTRANT_UNRESOLVED,
    ENTRANT_DECLINED,
    ENTRANT_WITHDRAWN,
} entrant_state;

typedef struct {
    entrant_state state;
    double estimate_ns; /* 0 with no samples */
    uint32_t trials;
    uint32_t samples;
    uint32_t disturbed;
    uint32_t impossible;
    uint32_t declines;
} entrant_report;

typedef enum {
    TOLD_SAMPLE,
    TOLD_DECLINE,
    TOLD_VOID,
    TOLD_WITHDRAWAL,
    TOLD_SURCHARGE, /* of taken.elapsed_ns */
    TOLD_TO_GO_ON,  /* race_next gave no trial, but began a round or ended the race */
} race_news;

enum {
    RACE_MAX_ENTRANT = (1 << 13) - 1,
    RACE_MAX_STARTED = (1 << 19) - 1,
    RACE_MAX_BEHIND = (1 << 24) - 1
};

/* One thing that a race was told. With its rules, these are enough to run it again. */
typedef struct {
    sample taken;
    unsigned entrant : 13;
    unsigned started : 19; /* trials handed out since the entry before */
    unsigned behind : 24;  /* the entrant's trials handed out after this one */
    unsigned news : 7;     /* a race_news */
    unsigned warmup : 1;
} race_entry;

/* NULL for lack of memory. */
race *race_create(const race_rules *rules);
void race_destroy(race *contest);

/* Adds a known cost to each of an entrant's samples: spikes too rare for a race to see. */
void race_set_surcharge(race *contest, uint32_t entrant, double surcharge_ns);

/* Several trials may be out at once, and answered in any order. */
race_step race_next(race *contest, race_trial *trial);

/* Returns whether the trial counted as a warmup. */
bool race_record(race *contest, race_trial trial, sample taken);
/* The entrant would not take the trial. One that keeps declining leaves. */
void race_decline(race *contest, race_trial trial);
/* The trial says nothing about the entrant. */
void race_void(race *contest, race_trial trial);

/* The entrant leaves, and cannot win. Trials that it has out still need their answers. */
void race_withdraw(race *contest, uint32_t entrant);

race_verdict race_verdict_of(const race *contest);

/* The winner, or the best so far; RACE_NOBODY once all have left. */
uint32_t race_leader(const race *contest);

/* Counts the times that the entrants have been ranked, so a caller can tell when to look again. */
uint32_t race_reviews(const race *contest);

entrant_report race_report(const race *contest, uint32_t entrant);

/* All that it was told until its verdict, in order. Valid until the race changes. */
const race_entry *race_history(const race *contest, uint32_t *count);

/* False if there was no memory for some entry. A sample always has its place. */
bool race_history_is_complete(const race *contest);

#endif
