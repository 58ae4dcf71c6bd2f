/* The shapes that the user gave, before any op is known. A list is a JSON object with a value for
 * each distinct line: {op (or null), shape, up_to, calls, where, may_be_title, may_hold_index}. */
#ifndef KPICK_CLI_TUNE_SHAPE_LIST_H
#define KPICK_CLI_TUNE_SHAPE_LIST_H

#include <jansson.h>

#include <kpick/kpick.h>

enum { SHAPES_MAX_LINES = 10000000, SHAPES_MAX_DISTINCT = 200000 };

kpick_status shape_list_add_text(json_t *list, const char *text);
kpick_status shape_list_add_file(json_t *list, const char *path);

#endif
