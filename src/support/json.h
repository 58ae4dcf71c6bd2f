/* Jansson, made safe to use when memory runs out. */
#ifndef KPICK_SUPPORT_JSON_H
#define KPICK_SUPPORT_JSON_H

#include <jansson.h>

#include <kpick/kpick.h>

/* Parses what lies between an object's braces, and gives you the object. KPICK_ERROR_INVALID, with
 * a few static words in *fault, is always the text's fault, and never a lack of memory. */
kpick_status parse_json_fields(const char *text, size_t length, json_t **out, const char **fault);

/* The value on one line that ends in a newline, for you to free. NULL for lack of memory. */
char *print_json_line(const json_t *value);

#endif
