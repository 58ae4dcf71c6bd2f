#include "dispatch/story.h"

#include <stdlib.h>

#include "dispatch/lineup.h"

static size_t size_for(uint32_t entrants, uint32_t rows)
{
    return sizeof(race_story) + entrants * sizeof(story_entrant) + rows * sizeof(race_entry);
}

race_story *story_of(const lineup *field)
{
    uint32_t entrants = field->rules.entrants, count;
    const race_entry *rows = race_history(field->race, &count);
    race_story *story = malloc(size_for(entrants, count));
    if (!story)
        return NULL;
    *story = (race_story){field->rules, count, (uint8_t)race_verdict_of(field->race),
                          race_history_is_complete(field->race),
                          record_has_unchecked(field->entrants[0]->record)};
    for (uint32_t i = 0; i < entrants; i++) {
        entrant_report report = race_report(field->race, i);
        story->entrants[i] =
            (story_entrant){field->entrants[i]->impl->index, report.state, report.estimate_ns};
    }
    if (count > 0)
        memcpy(story->entrants + entrants, rows, count * sizeof *rows);
    return story;
}

race_story *story_copy(const race_story *story)
{
    size_t size = size_for(story->rules.entrants, story->row_count);
    race_story *copy = malloc(size);
    return copy ? memcpy(copy, story, size) : NULL;
}

void story_keep(shape_record *record, const lineup *field)
{
    story_forget(record);
    record->story = story_of(field);
}

void story_add_conditions(shape_record *record, const race_conditions *seen)
{
    record->conditions = malloc(sizeof *seen);
    if (record->conditions)
        *record->conditions = *seen;
}

void story_forget(shape_record *record)
{
    free(record->story);
    free(record->conditions);
    record->story = NULL;
    record->conditions = NULL;
}
