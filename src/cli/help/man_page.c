
#include "cli/help/help.h"

static const char OPENING[] =
    ".nh\n.ad l\n"
    ".SH NAME\nkpick \\- race the implementations of an operation, and show the evidence\n"
    ".SH SYNOPSIS\n.B kpick\n.I COMMAND\n.RI [ OPTION ]...\n"
    ".br\n.B kpick\n.BR \\-\\-help \" | \" \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "An op is a named operation, an impl is one implementation of it, and a shape is the\n"
    "integers that decide which impl is best.\n"
    "Every command takes\n.B \\-\\-help\nand\n.BR \\-\\-json .\n"
    "An option's value follows a space or an equals sign.\n"
    "A duration has a unit: ns, us, ms, s or min.\n"
    "Results go to standard output, and progress and errors to standard error.\n"
    "An output file that is also an input or another output is refused before any work.\n";

static const char CLOSING[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nIt holds.\n"
    ".TP\n.B 1\nA check failed.\n"
    ".TP\n.B 2\nWrong usage, unreadable input or unwritable output.\n"
    ".TP\n.B 3\nInconclusive.\n"
    ".TP\n.B 77\nThe arch is absent.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B KPICK_CACHE\nThe file of cached decisions.\n"
    ".TP\n.B KPICK_LOG\nWith the value debug, describes each race on standard error.\n"
    ".TP\n.B KPICK_FORCE, KPICK_SHAPE_LOG, KPICK_SHIPPED_CACHE\nSteer programs; ignored here.\n"
    ".TP\n.B NO_COLOR\nUnless it is empty, turns colour off. Colour also needs a terminal.\n";

/* Roff would take a backslash or a leading dot as markup, and would typeset - ' ` ~ and ^. */
static void put_text(const char *text, size_t length)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['~'] = "\\(ti", ['^'] = "\\(ha", ['"'] = "\\(dq"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < 128 && escapes[byte])
            fputs(escapes[byte], stdout);
        else
            putchar(byte);
    }
}

static void put_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_text(text, strlen(text));
    fputs(after, stdout);
}

/* Indented lines keep their layout; the rest are filled. */
static void put_lines(const char *text)
{
    bool filling = true;
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (filling == (*text == ' ')) {
            filling = !filling;
            puts(filling ? ".fi" : ".nf");
        }
        if (length == 0)
            fputs(".PP", stdout);
        put_text(text, length);
        putchar('\n');
        text += length + (text[length] == '\n');
    }
    if (!filling)
        puts(".fi");
}

static void put_command(const command *self)
{
    put_between(".SH \"kpick ", self->name, "\"\n");
    put_between("\\fBkpick ", self->name, "\\fR ");
    if (self->operands)
        put_between("", self->operands, " ");
    puts("[\\fIOPTION\\fR]...\n.PP");
    put_lines(self->description);
    for (const option_spec *option = self->options; option->name; option++) {
        put_between(".TP\n\\fB", option->name, "\\fR");
        if (option->value)
            put_between(" \\fI", option->value, "\\fR");
        put_between("\n", option->help, "\n");
    }
    puts(".PP\nExamples:");
    put_lines(self->examples);
    if (self->details) {
        puts(".PP");
        put_lines(self->details);
    }
}

void print_man_page(const command *const *commands, size_t count)
{
    /* No date, so that a build can be reproduced. */
    printf(".TH KPICK 1 \"\" \"kpick %s\" \"User Commands\"\n%s.SH COMMANDS\n", kpick_version(),
           OPENING);
    for (size_t i = 0; i < count; i++) {
        put_between(".TP 12\n.B ", commands[i]->name, "\n");
        put_between("", commands[i]->summary, "\n");
    }
    for (size_t i = 0; i < count; i++)
        put_command(commands[i]);
    fputs(CLOSING, stdout);
}
