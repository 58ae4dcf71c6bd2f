#include "support/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *fault_in_words(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_invalid_utf8:
        return "is not valid UTF-8";
    case json_error_end_of_input_expected:
        return "holds more than one value";
    case json_error_duplicate_key:
        return "holds a field twice";
    case json_error_numeric_overflow:
        return "holds a number that is out of range";
    default:
        return "is not valid JSON";
    }
}

kpick_status parse_json(const char *text, size_t length, json_t **out, const char **fault)
{
    json_error_t error;
    errno = 0;
    *out = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    /* Jansson reports most failed allocations as syntax errors; only errno tells them apart. */
    if (errno == ENOMEM) {
        json_decref(*out);
        *out = NULL;
        return KPICK_ERROR_NO_MEMORY;
    }
    *fault = *out ? NULL : fault_in_words(&error);
    return *out ? KPICK_OK : KPICK_ERROR_INVALID;
}

char *print_json_line(const json_t *value)
{
    /* json_dumps can lose a field's name when its own buffer fails to grow. */
    size_t length = json_dumpb(value, NULL, 0, JSON_COMPACT);
    char *line = length ? malloc(length + 2) : NULL;
    if (!line || json_dumpb(value, line, length, JSON_COMPACT) != length) {
        free(line);
        return NULL;
    }
    line[length] = '\n';
    line[length + 1] = '\0';
    return line;
}

json_t *exact_json(double number)
{
    if (!isfinite(number))
        return json_null();
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

json_t *list_with(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *object_with(json_t *object, json_t *fields)
{
    if (json_object_update_new(object, fields) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *shape_json(const int64_t *shape, size_t rank)
{
    json_t *list = json_array();
    for (size_t i = 0; i < rank; i++)
        list = list_with(list, json_integer(shape[i]));
    return list;
}

bool is_json_count(const json_t *value, json_int_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= most;
}

bool shape_from_json(const json_t *list, int64_t *shape, size_t *rank)
{
    *rank = json_array_size(list);
    if (!json_is_array(list) || *rank > KPICK_MAX_RANK)
        return false;
    for (size_t i = 0; i < *rank; i++) {
        if (!json_is_integer(json_array_get(list, i)))
            return false;
        shape[i] = json_integer_value(json_array_get(list, i));
    }
    return true;
}
