#include "cli/base/records.h"

#include <stdio.h>

case_key case_key_for(const char *op, const int64_t *shape, size_t rank)
{
    case_key key;
    snprintf(key.text, sizeof key.text, "%.255s %s", op, shape_text(shape, rank).text);
    return key;
}

size_t shape_of(const json_t *holder, int64_t shape[KPICK_MAX_RANK])
{
    const json_t *list = json_object_get(holder, "shape");
    size_t rank = 0;
    for (; rank < json_array_size(list) && rank < KPICK_MAX_RANK; rank++)
        shape[rank] = json_integer_value(json_array_get(list, rank));
    return rank;
}

const char *text_in(const json_t *object, const char *field)
{
    return json_string_value(json_object_get(object, field));
}

int64_t integer_in(const json_t *object, const char *field)
{
    return json_integer_value(json_object_get(object, field));
}

double number_in(const json_t *object, const char *field)
{
    return json_number_value(json_object_get(object, field));
}
