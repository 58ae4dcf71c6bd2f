#include "cli/help/help.h"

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

void print_help(const command *self)
{
    printf("Usage: kpick %s %s%s[OPTION]...\n\n%s\nOptions:\n", self->name,
           self->operands ? self->operands : "", self->operands ? " " : "", self->description);
    for (const option_spec *option = self->options; option->name; option++)
        print_option(option->name, option->value, option->help);
    print_option("--help", NULL, "this text");
    printf("\nExamples:\n%s", self->examples);
    if (self->details)
        printf("\n%s", self->details);
}
