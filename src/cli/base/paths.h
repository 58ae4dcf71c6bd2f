/* A command's files, checked before a long job and without touching earlier ones. */
#ifndef KPICK_CLI_BASE_PATHS_H
#define KPICK_CLI_BASE_PATHS_H

#include "cli/base/command.h"

/* Unlike /proc/self/exe, this is the command even if the dynamic loader was run by name. */
const char *own_program_path(void);

/* An errno value, or 0. */
int obstacle_to_writing(const char *path);

/* A command claims each of its files, in any order, before it writes one. A claim fails if an
 * output would share a file, under any name, with an input, another output or standard output.
 * `role` is for the message, as in "--cache". */
kpick_status claim_input(const char *role, const char *path);
kpick_status claim_output(const char *role, const char *path);

/* Claims an output that has no obstacle. */
kpick_status prepare_output(const char *role, const char *path);

/* Into a const char *: a path that is claimed, and for an output has no obstacle. */
option_reader read_input_path, read_output_path;

#endif
