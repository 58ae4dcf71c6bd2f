#include "cli/base/command.h"

#include <stdio.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/values.h"

static const option_spec *find_option(const command *self, const char *argument)
{
    size_t length = strcspn(argument, "=");
    word_list known = {0};
    for (const option_spec *option = self->options; option->name; option++) {
        if (strlen(option->name) == length && strncmp(argument, option->name, length) == 0)
            return option;
        word_list_add(&known, option->name);
    }
    word_list_add(&known, "--help");
    complain("%s \"%.200s\"; choose from %s",
             argument[0] == '-' ? "unknown option" : "unexpected argument", argument, known.text);
    return NULL;
}

static bool apply_option(const option_spec *option, const char *text, void *settings)
{
    void *field = (char *)settings + option->offset;
    if (!option->value && text) {
        complain("%s takes no value, and was given \"%.200s\"", option->name, text);
        return false;
    }
    if (!option->value) {
        *(bool *)field = true;
        return true;
    }
    if (!text || !*text) {
        complain("%s needs a value: %s", option->name, option->help);
        return false;
    }
    if (option->read(option, text, field) != KPICK_OK) {
        complain("%s \"%.200s\": %s", option->name, text, kpick_last_error());
        return false;
    }
    return true;
}

bool command_read_options(const command *self, char **arguments, void *settings)
{
    char **operand = arguments;
    bool options_ended = false;
    while (*arguments) {
        char *argument = *arguments++;
        if (self->operands && (options_ended || argument[0] != '-')) {
            *operand++ = argument;
            continue;
        }
        options_ended = self->operands && strcmp(argument, "--") == 0;
        if (options_ended)
            continue;
        const option_spec *option = find_option(self, argument);
        if (!option)
            return false;
        const char *equals = strchr(argument, '=');
        const char *text = equals ? equals + 1 : NULL;
        if (!equals && option->value && *arguments && strncmp(*arguments, "--", 2) != 0)
            text = *arguments++;
        if (!apply_option(option, text, settings))
            return false;
    }
    *operand = NULL;
    return true;
}

bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

bool any_asks_for_help(char *const *arguments)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (asks_for_help(*arguments))
            return true;
    return false;
}

static void print_option(const char *name, const char *value, const char *help)
{
    enum { HELP_COLUMN = 24 };
    int used = printf("  %s%s%s", name, value ? " " : "", value ? value : "");
    if (used + 2 > HELP_COLUMN) {
        putchar('\n');
        used = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - used, "", help);
}

void command_print_help(const command *self)
{
    printf("Usage: kpick %s %s%s[OPTION]...\n\n%s\nOptions:\n", self->name,
           self->operands ? self->operands : "", self->operands ? " " : "", self->description);
    for (const option_spec *option = self->options; option->name; option++)
        print_option(option->name, option->value, option->help);
    print_option("--help", NULL, "this text");
    printf("\nExamples:\n%s", self->examples);
}
