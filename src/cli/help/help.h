/* Other forms of --help, printed on standard output from the same tables. */
#ifndef KPICK_CLI_HELP_HELP_H
#define KPICK_CLI_HELP_HELP_H

#include "cli/base/command.h"

void print_man_page(const command *const *commands, size_t count);
void print_bash_completion(const command *const *commands, size_t count);

#endif
