/* Checked reading of JSON values into a file's memory. After the first fault nothing more is
 * reported, and each function still gives a harmless value. */
#ifndef KPICK_EVIDENCE_READING_FIELDS_H
#define KPICK_EVIDENCE_READING_FIELDS_H

#include <jansson.h>

#include "evidence/format.h"
#include "evidence/reading/file.h"

typedef struct {
    evidence_file *file;
    char fault[400]; /* "": none */
} reading;

void reading_fail(reading *in, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool reading_holds(const reading *in)
{
    return !*in->fault;
}

/* Zeroed; NULL after a fault. */
void *reading_allocate(reading *in, size_t count, size_t size);

/* Takes a value, and the name that a fault gives it. */
uint64_t value_count(reading *in, const json_t *value, const char *name, uint64_t most);

/* Each takes an object's field. */
const char *field_text(reading *in, const json_t *object, const char *name);
const char *field_text_or_null(reading *in, const json_t *object, const char *name);
uint64_t field_count(reading *in, const json_t *object, const char *name, uint64_t most);
uint64_t field_hex(reading *in, const json_t *object, const char *name);
double field_amount(reading *in, const json_t *object, const char *name); /* null is 0 */
bool field_flag(reading *in, const json_t *object, const char *name);     /* absent is false */
json_t *field_object(reading *in, const json_t *object, const char *name);
json_t *field_list(reading *in, const json_t *object, const char *name, size_t most);

/* The word's place in a list that ends with NULL. */
unsigned field_word(reading *in, const json_t *object, const char *name, const char *const *words);

void fields_read(reading *in, const json_t *object, const stored_field *fields, void *holder);

/* Each field of an object as text. */
const evidence_fact *facts_read(reading *in, json_t *object, const char *for_null, size_t *count);

#endif
