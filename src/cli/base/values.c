#include "cli/base/base.h"

char *format_text(char text[TEXT_BYTES], const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(text, TEXT_BYTES, format, values);
    va_end(values);
    return text;
}

void word_list_add(word_list *list, const char *word)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", word);
}

word_list list_keys(json_t *object)
{
    enum { MOST_LISTED = 12 };
    word_list list = {0};
    size_t count = 0;
    FOR_VALUES (each, object)
        if (count++ <= MOST_LISTED)
            word_list_add(&list, count > MOST_LISTED ? "..." : KEY_OF(each));
    json_decref(object);
    return list;
}

json_t *json_from_text(const char *text)
{
    json_t *value = text && *text ? json_string(text) : json_null();
    if (value)
        return value;
    char *repaired = TEXT("%s", text);
    text_make_printable(repaired);
    return json_string(repaired);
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

size_t shape_in(const json_t *object, const char *field, int64_t shape[KPICK_MAX_RANK])
{
    size_t rank;
    return shape_from_json(json_object_get(object, field), shape, &rank) ? rank : 0;
}

shape_string shape_text_in(const json_t *object, const char *field)
{
    int64_t shape[KPICK_MAX_RANK];
    return shape_text(shape, shape_in(object, field, shape));
}

case_key case_key_for(const char *op, const int64_t *shape, size_t rank)
{
    case_key key;
    snprintf(key.text, sizeof key.text, "%.255s %s", op, shape_text(shape, rank).text);
    return key;
}

case_key case_name(const json_t *listed)
{
    int64_t shape[KPICK_MAX_RANK];
    return case_key_for(text_in(listed, "op"), shape, shape_in(listed, "shape", shape));
}
