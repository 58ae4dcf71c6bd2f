/* Jansson 2.14 ignores a failure to grow its token buffer, and then drops a byte, aborts or runs
 * off the buffer's end. So text is parsed as ["padding",{text}]: the padding makes the buffer grow
 * to its full size where a dropped byte does no harm, and its length shows whether one was. */
#include "support/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The buffer doubles from this size, each time that a token fills it. */
enum { FIRST_TOKEN_BUFFER = 16, PADDING_SLACK = 4 };

/* At least the bytes that the lexer holds for any one token, with the byte that ends it. */
static size_t longest_token(const char *text, size_t length)
{
    size_t longest = 0;
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            for (i++; i < length && text[i] != '"'; i++)
                i += text[i] == '\\';
        } else if (text[i] == ',' || text[i] == ':' || text[i] == '[') {
            longest = i - start > longest ? i - start : longest;
            start = i + 1;
        }
    }
    /* An unclosed string runs on through the two closing brackets. */
    return (length - start > longest ? length - start : longest) + 2;
}

static size_t padding_for(const char *text, size_t length)
{
    size_t token = longest_token(text, length);
    size_t padding = 0;
    for (size_t buffer = FIRST_TOKEN_BUFFER; buffer <= token; buffer *= 2)
        padding = buffer + PADDING_SLACK;
    return padding;
}

static const char *fault_in_words(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_invalid_utf8:
        return "is not valid UTF-8";
    case json_error_duplicate_key:
        return "holds a field twice";
    case json_error_numeric_overflow:
        return "holds a number that is out of range";
    default:
        return "is not valid JSON";
    }
}

kpick_status parse_json_fields(const char *text, size_t length, json_t **out, const char **fault)
{
    *out = NULL;
    size_t padding = padding_for(text, length);
    char *padded = malloc(padding + length + sizeof "[\"\",{}]");
    if (!padded)
        return KPICK_ERROR_NO_MEMORY;
    char *end = mempcpy(padded, "[\"", 2);
    memset(end, ' ', padding);
    end = mempcpy(mempcpy(end + padding, "\",{", 3), text, length);
    end = mempcpy(end, "}]", 2);

    json_error_t error;
    errno = 0;
    json_t *pair = json_loadb(padded, (size_t)(end - padded), JSON_REJECT_DUPLICATES, &error);
    /* Jansson reports most failed allocations as syntax errors; only errno tells them apart. */
    bool starved = pair ? json_string_length(json_array_get(pair, 0)) != padding
                        : errno == ENOMEM || !error.text[0];
    free(padded);

    kpick_status status = starved ? KPICK_ERROR_NO_MEMORY : KPICK_ERROR_INVALID;
    if (!starved && json_array_size(pair) == 2) {
        *out = json_incref(json_array_get(pair, 1));
        status = KPICK_OK;
    } else if (!starved) {
        *fault = pair ? "holds more than one value" : fault_in_words(&error);
    }
    json_decref(pair);
    return status;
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
