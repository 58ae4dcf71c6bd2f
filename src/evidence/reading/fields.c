#include "evidence/reading/fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct evidence_block {
    struct evidence_block *next;
    max_align_t data[];
};

void evidence_close(evidence_file *file)
{
    for (struct evidence_block *each = file->memory, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    *file = (evidence_file){0};
}

void reading_fail(reading *in, const char *format, ...)
{
    if (!reading_holds(in))
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(in->fault, sizeof in->fault, format, values);
    va_end(values);
}

void *reading_allocate(reading *in, size_t count, size_t size)
{
    struct evidence_block *block =
        reading_holds(in) ? calloc(1, sizeof *block + count * size) : NULL;
    if (!block) {
        reading_fail(in, "there is not enough memory");
        return NULL;
    }
    block->next = in->file->memory;
    in->file->memory = block;
    return block->data;
}

static const char *keep(reading *in, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = reading_allocate(in, size, 1);
    return copy ? memcpy(copy, text, size) : "";
}

static const char *value_text(reading *in, const json_t *value, const char *name)
{
    enum { LONGEST = 4096 };
    if (json_is_string(value) && json_string_length(value) <= LONGEST)
        return keep(in, json_string_value(value));
    reading_fail(in, "\"%s\" must be a string of up to %d bytes", name, LONGEST);
    return "";
}

uint64_t value_count(reading *in, const json_t *value, const char *name, uint64_t most)
{
    json_int_t count = json_integer_value(value);
    if (json_is_integer(value) && count >= 0 && (uint64_t)count <= most)
        return (uint64_t)count;
    reading_fail(in, "\"%s\" must be a whole number from 0 to %" PRIu64, name, most);
    return 0;
}

const char *field_text(reading *in, const json_t *object, const char *name)
{
    return value_text(in, json_object_get(object, name), name);
}

const char *field_text_or_null(reading *in, const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return !value || json_is_null(value) ? NULL : value_text(in, value, name);
}

uint64_t field_count(reading *in, const json_t *object, const char *name, uint64_t most)
{
    return value_count(in, json_object_get(object, name), name, most);
}

uint64_t field_hex(reading *in, const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    if (text && strlen(text) == 16 && strspn(text, "0123456789abcdef") == 16)
        return strtoull(text, NULL, 16);
    reading_fail(in, "\"%s\" must be a string of 16 hexadecimal digits", name);
    return 0;
}

static double number_or(reading *in, const json_t *object, const char *name, double unknown)
{
    const json_t *value = json_object_get(object, name);
    if (json_is_number(value) && json_number_value(value) >= 0)
        return json_number_value(value);
    if (value && !json_is_null(value))
        reading_fail(in, "\"%s\" must be null or a number that is not negative", name);
    return unknown;
}

double field_amount(reading *in, const json_t *object, const char *name)
{
    return number_or(in, object, name, 0);
}

bool field_flag(reading *in, const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    if (value && !json_is_boolean(value))
        reading_fail(in, "\"%s\" must be true or false", name);
    return json_is_true(value);
}

json_t *field_object(reading *in, const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);
    if (json_is_object(value))
        return value;
    reading_fail(in, "\"%s\" must be an object", name);
    return NULL;
}

json_t *field_list(reading *in, const json_t *object, const char *name, size_t most)
{
    json_t *value = json_object_get(object, name);
    if (json_is_array(value) && json_array_size(value) <= most)
        return value;
    reading_fail(in, "\"%s\" must be a list of up to %zu items", name, most);
    return NULL;
}

unsigned field_word(reading *in, const json_t *object, const char *name, const char *const *words)
{
    const char *text = json_string_value(json_object_get(object, name));
    for (unsigned i = 0; text && words[i]; i++)
        if (strcmp(text, words[i]) == 0)
            return i;
    reading_fail(in, "\"%s\" must be a known word, such as \"%s\"", name, words[1]);
    return 0;
}

static int field_code(reading *in, const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    json_int_t code = json_integer_value(value);
    if (json_is_integer(value) && code >= INT_MIN && code <= INT_MAX)
        return (int)code;
    reading_fail(in, "\"%s\" must be a whole number of 32 bits", name);
    return 0;
}

void fields_read(reading *in, const json_t *object, const stored_field *fields, void *holder)
{
    for (const stored_field *each = fields; each->name; each++) {
        void *member = (char *)holder + each->offset;
        if (each->type == FIELD_FIGURE)
            *(double *)member = number_or(in, object, each->name, KPICK_UNKNOWN);
        else if (each->type == FIELD_AMOUNT)
            *(double *)member = field_amount(in, object, each->name);
        else if (each->type == FIELD_COUNT)
            *(uint32_t *)member = (uint32_t)field_count(in, object, each->name, UINT32_MAX);
        else if (each->type == FIELD_CODE)
            *(int *)member = field_code(in, object, each->name);
        else if (each->type == FIELD_FLAG)
            *(bool *)member = field_flag(in, object, each->name);
        else
            *(const char **)member = field_text_or_null(in, object, each->name);
    }
}

static const char *fact_text(reading *in, const json_t *value, const char *name,
                             const char *for_null)
{
    if (json_is_null(value))
        return for_null;
    if (json_is_string(value))
        return value_text(in, value, name);
    char text[1024] = "";
    size_t style = JSON_ENCODE_ANY | JSON_REAL_PRECISION(6) | JSON_ENSURE_ASCII;
    bool fits = json_dumpb(value, text, sizeof text - 1, style) < sizeof text;
    return fits ? keep(in, text) : "unknown";
}

const evidence_fact *facts_read(reading *in, json_t *object, const char *for_null, size_t *count)
{
    evidence_fact *facts = reading_allocate(in, json_object_size(object), sizeof *facts);
    const char *name;
    json_t *value;
    *count = 0;
    json_object_foreach(object, name, value)
    {
        if (facts)
            facts[(*count)++] =
                (evidence_fact){keep(in, name), fact_text(in, value, name, for_null)};
    }
    return facts;
}
