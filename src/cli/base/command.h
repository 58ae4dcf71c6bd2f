/* A subcommand is a table of options and a function. Parsing and --help both read the table. */
#ifndef KPICK_CLI_BASE_COMMAND_H
#define KPICK_CLI_BASE_COMMAND_H

#include <kpick/kpick.h>

typedef enum {
    EXIT_HOLDS = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* also unreadable input and unwritable output */
    EXIT_INCONCLUSIVE = 3,
    EXIT_ABSENT = 77
} exit_status;

typedef struct option_spec option_spec;

/* Stores the value in `field`, or fails with what was expected in kpick_last_error. */
typedef kpick_status option_reader(const option_spec *option, const char *text, void *field);

struct option_spec {
    const char *name;  /* "--runs" */
    const char *value; /* "N"; NULL for a switch, which sets a bool and needs no reader */
    const char *help;
    size_t offset; /* of the field in the command's settings */
    option_reader *read;
    uint64_t least, most; /* for readers of counts and durations */
    const char *choices;  /* words for the shell to complete, between spaces; a FILE needs none */
};

typedef struct {
    const char *name;
    const char *summary;        /* one line, for the list of commands */
    const char *description;    /* whole lines */
    const char *examples;       /* whole lines, indented */
    const option_spec *options; /* ends with a NULL name */
    /* The arguments follow the command's name, and end with NULL. */
    exit_status (*run)(char **arguments);
    const char *operands; /* for the usage line, such as "FILE..."; NULL if it takes none */
} command;

/* Takes `--name value` and `--name=value`. Complains of the first bad argument and gives false.
 * Leaves just the operands in `arguments`: whatever is no option, and all that follows "--". */
bool command_read_options(const command *self, char **arguments, void *settings);

/* Whether --help or -h comes before any "--". */
bool any_asks_for_help(char *const *arguments);
bool asks_for_help(const char *argument);

void command_print_help(const command *self);

#endif
