/* What is kept of a race: enough to show its samples, and to run it again. */
#ifndef KPICK_DISPATCH_STORY_H
#define KPICK_DISPATCH_STORY_H

#include "dispatch/record.h"
#include "measure/conditions.h"

typedef struct {
    uint32_t impl; /* its index in the op */
    entrant_state state;
    double estimate_ns;
} story_entrant;

/* One allocation, for free(). The rows follow the entrants. */
typedef struct race_story {
    race_rules rules;
    uint32_t row_count;
    uint8_t verdict; /* a race_verdict */
    bool is_complete;
    bool had_unchecked; /* impls, which kept the decision provisional */
    story_entrant entrants[];
} race_story;

static inline const race_entry *story_rows(const race_story *story)
{
    return (const race_entry *)(const void *)(story->entrants + story->rules.entrants);
}

/* Each gives NULL for lack of memory. */
race_story *story_of(const lineup *field);
race_story *story_copy(const race_story *story);

/* These need the op's lock. With no memory for the story, the decision stands without one. */
void story_keep(shape_record *record, const lineup *field);
void story_add_conditions(shape_record *record, const race_conditions *seen);
void story_forget(shape_record *record);

#endif
