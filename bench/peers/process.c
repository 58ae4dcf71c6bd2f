#include "peers/process.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/programs.h"
#include "support/targets.h"

enum { LINE_BYTES = 200 };

static void read_line(const peer_process *peer, char line[LINE_BYTES])
{
    require_that(fgets(line, LINE_BYTES, peer->answers), peer->name, "ended without an answer");
    line[strcspn(line, "\n")] = '\0';
}

peer_process peer_start(const char *name, const path_string *sign_of_it, char *const *command)
{
    peer_process peer = {.name = name};
    if (access(sign_of_it->text, F_OK) != 0) {
        skipped(name, PEER_NOT_INSTALLED);
        return peer;
    }
    int ends[2];
    require_that(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, name,
                 "has no channel");
    peer.pid = program_start(command, ends[1], ends[1]);
    close(ends[1]);
    peer.answers = fdopen(ends[0], "r");
    require_that(peer.answers, name, "cannot be started");

    char version[LINE_BYTES] = "";
    read_line(&peer, version);
    fact(name, version);
    return peer;
}

peer_process peer_start_quadrants(void)
{
    path_string python = beside_this_program("../peers-venv/bin/python");
    path_string script = beside_this_program("peers/quadrants_peer.py");
    path_string work = beside_this_program("peers/libwork.so");
    path_string installed = beside_this_program("../peers-venv/packages");
    return peer_start("Quadrants", &installed,
                      (char *[]){python.text, script.text, work.text, NULL});
}

peer_process peer_start_kernel_tuner(char *const *files, size_t count)
{
    path_string python = beside_this_program("../peers-venv/bin/python");
    path_string script = beside_this_program("peers/kernel_tuner_peer.py");
    path_string installed = beside_this_program("../peers-venv/packages");
    char **command = require_memory((count + 3) * sizeof *command);
    command[0] = python.text;
    command[1] = script.text;
    memcpy(command + 2, files, count * sizeof *files);
    peer_process peer = peer_start("Kernel Tuner", &installed, command);
    free(command);
    return peer;
}

peer_process peer_start_starpu(void)
{
    path_string program = beside_this_program("peers/starpu");
    return peer_start("StarPU", &program, (char *[]){program.text, NULL});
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
    require_that(send(fileno(peer->answers), line, length, MSG_NOSIGNAL) == (ssize_t)length,
                 peer->name, "has ended");

    read_line(peer, line);
    char *rest = line;
    for (size_t i = 0; i < count; i++) {
        const char *number = rest;
        numbers[i] = strtod(number, &rest);
        require_that(rest != number, peer->name, "gave an answer that is no number");
    }
}

void peer_stop(peer_process *peer)
{
    if (!peer->pid)
        return;
    /* Closing would not do while a forked child holds a copy. */
    shutdown(fileno(peer->answers), SHUT_WR);
    program_finish(peer->pid, peer->name);
    fclose(peer->answers);
    peer->pid = 0;
}
