#include "cli/base/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/error.h"
#include "support/text.h"

static const char DIGITS[] = "0123456789";

bool parse_count(const char *text, uint64_t *count)
{
    if (!*text || text[strspn(text, DIGITS)])
        return false;
    errno = 0;
    *count = strtoull(text, NULL, 10);
    return errno == 0;
}

/* Gives what follows the number, or NULL. strtod alone would take signs, hexadecimal and "nan". */
static const char *parse_leading_decimal(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end > text && end == text + strspn(text, ".0123456789") ? end : NULL;
}

bool parse_decimal(const char *text, double *number)
{
    const char *rest = parse_leading_decimal(text, number);
    return rest && !*rest;
}

bool parse_duration(const char *text, uint64_t *length)
{
    /* Micro has two code points: the sign and the Greek letter. */
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},   {"us", 1e3}, {"\u00B5s", 1e3}, {"\u03BCs", 1e3},
                 {"ms", 1e6}, {"s", 1e9},  {"min", 60e9}};

    double number = 0;
    const char *unit = parse_leading_decimal(text, &number);
    if (!unit)
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strcmp(unit, units[i].name) == 0 && number * units[i].ns < 0x1p63) {
            *length = (uint64_t)round(number * units[i].ns);
            return true;
        }
    }
    return false;
}

kpick_arch arch_named(const char *name)
{
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP; arch++)
        if (strcmp(name, kpick_arch_name(arch)) == 0)
            return arch;
    return KPICK_ARCH_DEFAULT;
}

kpick_status read_text(const option_spec *option, const char *text, void *field)
{
    (void)option;
    *(const char **)field = text;
    return KPICK_OK;
}

kpick_status read_count(const option_spec *option, const char *text, void *field)
{
    uint64_t *count = field;
    if (parse_count(text, count) && *count >= option->least && *count <= option->most)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID, "expected a whole number from %" PRIu64 " to %" PRIu64,
                     option->least, option->most);
}

kpick_status read_duration(const option_spec *option, const char *text, void *field)
{
    uint64_t *length = field;
    if (parse_duration(text, length) && *length >= option->least && *length <= option->most)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID,
                     "expected a duration from %s to %s, with one of the units ns, us, ms, s, min",
                     duration_text((double)option->least).text,
                     duration_text((double)option->most).text);
}

void word_list_add(word_list *list, const char *word)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", word);
}
