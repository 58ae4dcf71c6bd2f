/* Bounds the threads of whatever a plugin's reference calls. */
#ifndef KPICK_CLI_CHECK_THREAD_BOUND_H
#define KPICK_CLI_CHECK_THREAD_BOUND_H

#include <kpick/kpick.h>

/* Returns at once if this process began with the bound in its environment. Otherwise it starts
 * the program again, with `command_line`, and returns only if that fails. */
kpick_status bound_threads(uint64_t threads, char *const *command_line);

#endif
