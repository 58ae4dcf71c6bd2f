/* What to call the integers of a shape. */
#ifndef KPICK_EVIDENCE_READING_SHAPE_NAMES_H
#define KPICK_EVIDENCE_READING_SHAPE_NAMES_H

#include <kpick/kpick.h>

typedef struct {
    char of[KPICK_MAX_RANK][KPICK_MAX_NAME + 1];
} integer_names;

/* From "m, n, k". Unless that names each integer, they are "integer 1" and so on. Accepts NULL. */
integer_names shape_names_split(const char *text, size_t rank);

#endif
