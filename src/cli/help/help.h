/* Help in its three forms, printed from the commands' tables. */
#ifndef KPICK_CLI_HELP_H
#define KPICK_CLI_HELP_H

#include "cli/base/base.h"

void print_help(const command *self);
void print_man_page(const command *const *commands, size_t count);
void print_bash_completion(const command *const *commands, size_t count);

#endif
