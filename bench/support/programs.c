#include "support/programs.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/targets.h"

path_string beside_this_program(const char *name)
{
    path_string found = {0};
    ssize_t length = readlink("/proc/self/exe", found.text, sizeof found.text - strlen(name) - 1);
    char *slash = strrchr(found.text, '/');
    require_that(length > 0 && slash, name, "cannot be looked for without /proc");
    if (slash)
        memcpy(slash + 1, name, strlen(name) + 1);
    return found;
}

pid_t program_start(char *const *command, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = input < 0 ? 0 : posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!error && output >= 0)
        error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t process = 0;
    if (!error)
        error = posix_spawn(&process, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    require_that(!error, command[0], "cannot be started");
    return process;
}

void program_finish(pid_t process, const char *name)
{
    int status = -1;
    waitpid(process, &status, 0);
    require_that(status == 0, name, "failed");
}
