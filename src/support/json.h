/* Small steps around Jansson. */
#ifndef KPICK_SUPPORT_JSON_H
#define KPICK_SUPPORT_JSON_H

#include <jansson.h>

#include <kpick/kpick.h>

/* You own *out. KPICK_ERROR_INVALID comes with a few static words in *fault. */
kpick_status parse_json(const char *text, size_t length, json_t **out, const char **fault);

/* The value on one line that ends in a newline, for you to free. NULL for lack of memory. */
char *print_json_line(const json_t *value);

/* Whether it is an integer from 0 to `most`. */
bool is_json_count(const json_t *value, json_int_t most);

/* False unless it is a list of at most KPICK_MAX_RANK integers. */
bool shape_from_json(const json_t *list, int64_t *shape, size_t *rank);

/* You own what these give, and NULL is a lack of memory. */
json_t *shape_json(const int64_t *shape, size_t rank);
/* A whole number as an integer, and null for what is no number. Every bit survives. */
json_t *exact_json(double number);

/* Takes the item. Gives the list, or frees it and gives NULL if either is NULL. */
json_t *list_with(json_t *list, json_t *item);

/* The same for an object and all the fields of another. */
json_t *object_with(json_t *object, json_t *fields);

#endif
