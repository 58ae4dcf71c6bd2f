/* The words and fields of an evidence file, for its writer and its reader. */
#ifndef KPICK_EVIDENCE_FORMAT_H
#define KPICK_EVIDENCE_FORMAT_H

#include <kpick/evidence.h>

#include "race/race.h"

enum { EVIDENCE_FORMAT = 1 };

typedef enum {
    FIELD_FIGURE, /* a double, or KPICK_UNKNOWN as null */
    FIELD_AMOUNT, /* a double, or 0 as null */
    FIELD_COUNT,  /* a uint32_t */
    FIELD_CODE,   /* an int */
    FIELD_FLAG,
    FIELD_TEXT, /* a string, or NULL as null */
} field_type;

/* A struct's member, under its own name. Each list ends with a NULL name. */
typedef struct {
    const char *name;
    field_type type;
    size_t offset;
} stored_field;

extern const stored_field validity_fields[];
extern const stored_field impl_fields[];  /* of kpick_impl_evidence, less state and predicted_ns */
extern const stored_field rules_fields[]; /* of race_rules, but for the seed and the entrants */

/* By race_news, entrant_state and race_verdict. Each ends with NULL. */
extern const char *const news_words[];
extern const char *const entrant_state_words[];
extern const char *const race_verdict_words[];

/* A checksum of what the rows hold in a file. */
uint64_t rows_digest(const race_entry *rows, uint32_t count);

#endif
