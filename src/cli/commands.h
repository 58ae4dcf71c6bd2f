/* The subcommands. A new one is declared here and listed in main.c. */
#ifndef KPICK_CLI_COMMANDS_H
#define KPICK_CLI_COMMANDS_H

#include "cli/base/command.h"

extern const command devices_command;
extern const command stress_command;
extern const command record_command;
extern const command tune_command;
extern const command calibrate_command;
extern const command compare_command;
extern const command explain_command;
extern const command replay_command;
extern const command check_command;
extern const command verify_command;
extern const command cache_command;
extern const command gpu_check_command;
extern const command report_command;

#endif
