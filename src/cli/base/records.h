/* Cases and their results are held as JSON objects. This names a case, and reads their fields. */
#ifndef KPICK_CLI_BASE_RECORDS_H
#define KPICK_CLI_BASE_RECORDS_H

#include <jansson.h>

#include "support/text.h"

typedef struct {
    char text[KPICK_MAX_NAME + 1 + sizeof(shape_string)];
} case_key;

/* "sgemm {64, 768, 768}" */
case_key case_key_for(const char *op, const int64_t *shape, size_t rank);

/* Reads the field "shape", and gives its rank. */
size_t shape_of(const json_t *holder, int64_t shape[KPICK_MAX_RANK]);

/* NULL or 0 for a field that is absent, or of another type. */
const char *text_in(const json_t *object, const char *field);
int64_t integer_in(const json_t *object, const char *field);
double number_in(const json_t *object, const char *field);

#endif
