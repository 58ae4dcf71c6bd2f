#include "cli/base/base.h"

char **command_line;

static const option_spec *find_option(const command *self, const char *argument)
{
    size_t length = strcspn(argument, "=");
    word_list known = {0};
    for (const option_spec *option = self->options; option->name; option++) {
        if (strlen(option->name) == length && strncmp(argument, option->name, length) == 0)
            return option;
        word_list_add(&known, option->name);
    }
    refuse("%s \"%.200s\"; choose from %s, --help",
           argument[0] == '-' ? "unknown option" : "unexpected argument", argument, known.text);
}

static void apply_option(const option_spec *option, const char *text)
{
    if (!option->value && text)
        refuse("%s takes no value, and was given \"%.200s\"", option->name, text);
    if (option->value && (!text || !*text))
        refuse("%s needs a value: %s", option->name, option->help);
    COPY(trouble_place, TEXT("%s \"%.200s\": ", option->name, text ? text : ""));
    if (option->value)
        option->read(option, text);
    else
        *(bool *)option->field = true;
    *trouble_place = '\0';
}

char **read_options(const command *self, char **arguments)
{
    static char **operands;
    size_t count = 0;
    while (arguments[count])
        count++;
    char **next = operands = allocate(count + 1, sizeof *operands);
    for (bool options_ended = false; *arguments;) {
        char *argument = *arguments++;
        if (self->operands && (options_ended || argument[0] != '-')) {
            *next++ = argument;
        } else if (self->operands && same(argument, "--")) {
            options_ended = true;
        } else {
            const option_spec *option = find_option(self, argument);
            const char *equals = strchr(argument, '=');
            bool takes_next =
                !equals && option->value && *arguments && strncmp(*arguments, "--", 2) != 0;
            apply_option(option, takes_next ? *arguments++ : equals ? equals + 1 : NULL);
            /* As a shell's pattern gives them. */
            while (takes_next && same(option->value, "LOG...") && *arguments && **arguments != '-')
                apply_option(option, *arguments++);
        }
    }
    return operands;
}

bool parse_count(const char *text, uint64_t *count)
{
    errno = 0;
    *count = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")] && errno == 0;
}

/* strtod alone would take signs, hexadecimal and "nan". */
bool parse_decimal(const char *text, const char *unit, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end > text && end == text + strspn(text, ".0123456789") && isfinite(*number) &&
           (!*end || same(end + strspn(end, " "), unit));
}

bool parse_duration(const char *text, uint64_t *length_ns)
{
    /* Micro has two code points: the sign and the Greek letter. */
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},   {"us", 1e3}, {"\u00B5s", 1e3}, {"\u03BCs", 1e3},
                 {"ms", 1e6}, {"s", 1e9},  {"min", 60e9}};
    double number = 0;
    for (size_t i = 0; i < LENGTH_OF(units) && !parse_decimal(text, NULL, &number); i++) {
        if (parse_decimal(text, units[i].name, &number) && number * units[i].ns < 0x1p63) {
            *length_ns = (uint64_t)round(number * units[i].ns);
            return true;
        }
    }
    return false;
}

kpick_arch arch_in(const char *address)
{
    for (kpick_arch arch = KPICK_ARCH_CPU; arch <= KPICK_ARCH_HIP; arch++)
        if (same(TEXT("%.*s", (int)strcspn(address, ":"), address), kpick_arch_name(arch)))
            return arch;
    return KPICK_ARCH_DEFAULT;
}

void read_text(const option_spec *option, const char *text)
{
    *(const char **)option->field = text;
}

void read_choice(const option_spec *option, const char *text)
{
    word_list known = {0};
    for (char *rest = TEXT("%s", option->choices), *each; (each = strsep(&rest, " "));) {
        if (same(each, text)) {
            read_text(option, text);
            return;
        }
        word_list_add(&known, each);
    }
    refuse("choose from %s", known.text);
}

void read_another(const option_spec *option, const char *text)
{
    json_t **list = option->field;
    *list = list_with(*list ? *list : json_array(), json_string_nocheck(text));
}

void read_count(const option_spec *option, const char *text)
{
    uint64_t *count = option->field;
    if (!parse_count(text, count) || *count < option->least || *count > option->most)
        refuse("expected a whole number from %" PRIu64 " to %" PRIu64, option->least, option->most);
}

void read_duration(const option_spec *option, const char *text)
{
    uint64_t *length = option->field;
    if (!parse_duration(text, length) || *length < option->least || *length > option->most)
        refuse("expected a duration from %s to %s, with one of the units ns, us, ms, s, min",
               TIME(option->least), TIME(option->most));
}
