/* Checking and formatting users' text. Nothing here allocates. */
#ifndef KPICK_SUPPORT_TEXT_H
#define KPICK_SUPPORT_TEXT_H

#include <kpick/kpick.h>

/* What keeps text from being a version or tag, such as "is not valid UTF-8"; NULL if nothing. */
const char *text_label_fault(const char *text);

/* The same for the name of an op or impl, which KPICK_FORCE must be able to spell. */
const char *text_name_fault(const char *name);

/* Replaces each byte of control codes, bidi controls, line separators and broken UTF-8 with '?', so
 * that a message is one harmless line. */
void text_make_printable(char *text);

/* These return their text by value, for use as `shape_text(shape, rank).text` in a message. */

typedef struct {
    char text[KPICK_MAX_RANK * 22 + 3];
} shape_string;

/* "{1, 768, 3072}" */
shape_string shape_text(const int64_t *shape, size_t rank);

typedef struct {
    char text[32];
} duration_string;

/* Three digits and a unit: "12.5 us". */
duration_string duration_text(double nanoseconds);

#endif
