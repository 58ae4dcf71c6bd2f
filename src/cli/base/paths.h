/* Files that a command will write, checked before a long job and without touching earlier ones. */
#ifndef KPICK_CLI_BASE_PATHS_H
#define KPICK_CLI_BASE_PATHS_H

#include "cli/base/command.h"

/* An errno value, or 0. */
int obstacle_to_writing(const char *path);

/* Into a const char *: a path with no obstacle. */
option_reader read_output_path;

#endif
