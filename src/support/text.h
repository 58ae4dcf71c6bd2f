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

/* Whether a name needs an apostrophe before it in CSV, since a spreadsheet would read a formula
 * even between quotes. So does one that a reader would take for such a name, once written. */
bool text_is_formula(const char *name);

/* These return their text by value, for use as `shape_text(shape, rank).text` in a message. */

typedef struct {
    char text[KPICK_MAX_RANK * 22 + 3];
} shape_string;

/* "{1, 768, 3072}" */
shape_string shape_text(const int64_t *shape, size_t rank);

typedef struct {
    char text[32];
} duration_string;

/* "12.5 GFLOP/s", given "FLOP". */
duration_string rate_text(double per_second, const char *unit);

/* Three digits and a unit: "12.5 us". */
duration_string duration_text(double nanoseconds);

#endif
