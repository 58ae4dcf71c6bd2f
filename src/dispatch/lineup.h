/* A race among a record's candidates, and what is kept of it. */
#ifndef KPICK_DISPATCH_LINEUP_H
#define KPICK_DISPATCH_LINEUP_H

#include "dispatch/record.h"
#include "measure/conditions.h"

struct lineup {
    race *race;
    race_rules rules;
    uint32_t reviews_seen;
    uint32_t trials_out;
    bool is_heat; /* its winner goes on to race others */
    /* In a challenge, the trial that calls are making up. */
    struct {
        race_trial trial;
        uint32_t runs, started, answered;
        sample sum; /* of the runs after the warm-up */
    } block;
    audit_tally tallies[2];
    bool lacks_evidence;
    candidate *entrants[];
};

/* Of the usable candidates that do not sit out, or else of `fallback` alone. Needs the op's lock.
 * NULL for lack of memory. */
lineup *lineup_create(const shape_record *record, candidate *fallback, double budget_ns,
                      double resolution_ns);

/* Accepts NULL. */
void lineup_destroy(lineup *field);

typedef struct {
    uint32_t impl; /* its index in the op */
    entrant_state state;
    double estimate_ns;
} story_entrant;

/* Enough to show a race's samples, and to run it again. One allocation, for free(). The rows follow
 * the entrants. */
typedef struct race_story {
    race_rules rules;
    uint32_t row_count;
    uint8_t verdict; /* a race_verdict */
    bool is_complete;
    bool had_unchecked;  /* impls, which kept the decision provisional */
    bool is_below_floor; /* so that its verdict is not clear */
    bool has_conditions; /* under which kpick_tune ran it; they follow the rows */
    story_entrant entrants[];
} race_story;

static inline const race_entry *story_rows(const race_story *story)
{
    return (const race_entry *)(const void *)(story->entrants + story->rules.entrants);
}

static inline const race_conditions *story_conditions(const race_story *story)
{
    return story && story->has_conditions ? (const void *)(story_rows(story) + story->row_count)
                                          : NULL;
}

/* Each gives NULL for lack of memory. `seen` may be NULL. */
race_story *story_of(const lineup *field, const race_conditions *seen);
race_story *story_copy(const race_story *story);

#endif
