#include "peers/process.h"

#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/targets.h"

enum { LINE_BYTES = 200 };

typedef struct {
    char text[PATH_MAX];
} path;

static void insist(bool holds, const char *name, const char *trouble)
{
    char message[LINE_BYTES];
    if (holds)
        return;
    snprintf(message, sizeof message, "%s %s", name, trouble);
    require(kpick_set_error(KPICK_ERROR_INVALID, message));
}

static path beside_this_program(const char *name)
{
    path found = {0};
    ssize_t length = readlink("/proc/self/exe", found.text, sizeof found.text - strlen(name) - 1);
    char *slash = strrchr(found.text, '/');
    insist(length > 0 && slash, name, "cannot be looked for without /proc");
    if (slash)
        memcpy(slash + 1, name, strlen(name) + 1);
    return found;
}

static void read_line(const peer_process *peer, char line[LINE_BYTES])
{
    insist(fgets(line, LINE_BYTES, peer->answers), peer->name, "ended without an answer");
    line[strcspn(line, "\n")] = '\0';
}

static peer_process start(const char *name, const path *sign_of_it, char *const *command)
{
    peer_process peer = {.name = name};
    if (access(sign_of_it->text, F_OK) != 0) {
        skipped(name, "not installed; `make deps-bench bench` installs it");
        return peer;
    }
    int ends[2];
    insist(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, name, "has no channel");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int error = posix_spawn(&peer.pid, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    peer.answers = fdopen(ends[0], "r");
    insist(error == 0 && peer.answers, name, "cannot be started");

    char version[LINE_BYTES] = "";
    read_line(&peer, version);
    fact(name, version);
    return peer;
}

peer_process peer_start_quadrants(void)
{
    path python = beside_this_program("../peers-venv/bin/python");
    path script = beside_this_program("peers/quadrants_peer.py");
    path work = beside_this_program("peers/libwork.so");
    path installed = beside_this_program("../peers-venv/packages");
    return start("Quadrants", &installed, (char *[]){python.text, script.text, work.text, NULL});
}

peer_process peer_start_starpu(void)
{
    path program = beside_this_program("peers/starpu");
    return start("StarPU", &program, (char *[]){program.text, NULL});
}

void peer_ask(const peer_process *peer, double *numbers, size_t count, const char *request, ...)
{
    char line[LINE_BYTES];
    va_list parts;
    va_start(parts, request);
    vsnprintf(line, sizeof line, request, parts);
    va_end(parts);
    size_t length = strlen(line);
    line[length++] = '\n';
    insist(send(fileno(peer->answers), line, length, MSG_NOSIGNAL) == (ssize_t)length, peer->name,
           "has ended");

    read_line(peer, line);
    char *rest = line;
    for (size_t i = 0; i < count; i++) {
        const char *number = rest;
        numbers[i] = strtod(number, &rest);
        insist(rest != number, peer->name, "gave an answer that is no number");
    }
}

void peer_stop(peer_process *peer)
{
    if (!peer->pid)
        return;
    /* Closing would not do while a forked child holds a copy. */
    shutdown(fileno(peer->answers), SHUT_WR);
    int status = -1;
    waitpid(peer->pid, &status, 0);
    fclose(peer->answers);
    insist(status == 0, peer->name, "failed as it ended");
    peer->pid = 0;
}
