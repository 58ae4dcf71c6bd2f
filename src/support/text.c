#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Returns the bytes in the character that starts here, or 0 if they are not valid UTF-8. */
static size_t decode(const char *text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;

    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    *character &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *character >= 0xD800 && *character <= 0xDFFF;
    return *character < smallest[length] || *character > 0x10FFFF || surrogate ? 0 : length;
}

static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0);
}

/* Allowed in names, but they would reorder or break the line that shows them. */
static bool steers_layout(uint32_t character)
{
    return character == 0x061C || character == 0x200E || character == 0x200F ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

const char *text_label_fault(const char *text)
{
    _Static_assert(KPICK_MAX_NAME == 255, "the message states the limit");
    if (strnlen(text, KPICK_MAX_NAME + 1) > KPICK_MAX_NAME)
        return "is longer than the limit of 255 bytes";
    while (*text) {
        uint32_t character;
        size_t length = decode(text, &character);
        if (length == 0)
            return "is not valid UTF-8";
        if (is_control(character))
            return "holds a control code";
        text += length;
    }
    return NULL;
}

const char *text_name_fault(const char *name)
{
    if (!name)
        return "is NULL";
    if (!*name)
        return "is empty";
    const char *fault = text_label_fault(name);
    if (fault)
        return fault;
    if (strchr(name, ':'))
        return "holds ':', which KPICK_FORCE uses as a separator";
    if (strchr(name, ','))
        return "holds ',', which KPICK_FORCE uses as a separator";
    if (name[0] == ' ' || name[strlen(name) - 1] == ' ')
        return "starts or ends with a space, which KPICK_FORCE would trim";
    if (strcmp(name, "?") == 0)
        return "is what KPICK_FORCE uses to ask for a list";
    return NULL;
}

void text_make_printable(char *text)
{
    while (*text) {
        uint32_t character;
        size_t length = decode(text, &character);
        if (length == 0 || is_control(character) || steers_layout(character))
            *text++ = '?';
        else
            text += length;
    }
}

shape_string shape_text(const int64_t *shape, size_t rank)
{
    shape_string out = {"{"};
    size_t used = 1;
    for (size_t i = 0; i < rank; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 i ? ", " : "", shape[i]);
    out.text[used] = '}';
    return out;
}

duration_string duration_text(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = nanoseconds;
    size_t unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    duration_string out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, units[unit]);
    return out;
}

duration_string rate_text(double per_second, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    for (; per_second >= 999.5 && step + 1 < sizeof prefixes / sizeof *prefixes; step++)
        per_second /= 1000;
    duration_string out;
    snprintf(out.text, sizeof out.text, "%.3g %s%s/s", per_second, prefixes[step], unit);
    return out;
}

bool text_is_formula(const char *name)
{
    name += strspn(name, "'");
    return *name && strchr("=+-@", *name);
}
