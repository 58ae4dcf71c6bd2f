#include "cli/base/children.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/error.h"
#include "support/monotonic.h"

static volatile sig_atomic_t noted_signal;

static void note_signal(int number)
{
    noted_signal = number;
}

static void handle_interruptions(void (*handler)(int number))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup keeps its meaning. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

void interruption_defer(void)
{
    handle_interruptions(note_signal);
}

int interruption(void)
{
    return noted_signal;
}

void interruption_deliver(void)
{
    handle_interruptions(SIG_DFL);
    if (noted_signal)
        raise(noted_signal);
}

kpick_status child_start(child *process, int (*body)(void *argument), void *argument)
{
    /* An ignored SIGCHLD is inherited, and would throw exit statuses away. */
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        return error_set(KPICK_ERROR_LIMIT, "cannot start a process: %s", strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        interruption_deliver();
        /* The parent may have died before the request took effect. */
        _exit(getppid() == parent ? body(argument) : 1);
    }
    *process = (child){.pid = pid};
    return KPICK_OK;
}

static bool is_running(const child *process)
{
    return process->pid > 0 && !process->ended;
}

void child_poll(child *process)
{
    int status = 0;
    while (is_running(process) &&
           waitpid(process->pid, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        process->status = status;
        process->stopped = WIFSTOPPED(status);
        process->ended = WIFEXITED(status) || WIFSIGNALED(status);
    }
}

void children_end(child *processes, size_t count)
{
    /* All are killed first, so that none waits for a turn on the CPU behind the others. */
    for (size_t i = 0; i < count; i++)
        if (is_running(&processes[i]))
            kill(processes[i].pid, SIGKILL);
    for (size_t i = 0; i < count; i++) {
        if (is_running(&processes[i]))
            waitpid(processes[i].pid, &processes[i].status, 0);
        processes[i].ended = true;
    }
}

ending_string child_ending_text(const child *process)
{
    ending_string out;
    if (WIFSIGNALED(process->status))
        snprintf(out.text, sizeof out.text, "was killed by signal %d (%s)",
                 WTERMSIG(process->status), strsignal(WTERMSIG(process->status)));
    else
        snprintf(out.text, sizeof out.text, "exited with status %d", WEXITSTATUS(process->status));
    return out;
}

void *shared_memory_create(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void shared_memory_destroy(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

uint64_t share_of_time(uint64_t deadline_ns, size_t parts)
{
    uint64_t now_ns = monotonic_ns();
    return 1 + (deadline_ns > now_ns ? (deadline_ns - now_ns) / parts : 0);
}

void sleep_ns(uint64_t length)
{
    struct timespec span = {.tv_sec = (time_t)(length / 1000000000U),
                            .tv_nsec = (long)(length % 1000000000U)};
    nanosleep(&span, NULL);
}

uint64_t counted_sleep_ns(uint64_t start_ns, uint64_t planned_ns)
{
    enum { SUSPENDED_NS = 200000000 };
    uint64_t slept_ns = monotonic_ns() - start_ns;
    return slept_ns < SUSPENDED_NS ? slept_ns : planned_ns;
}

uint64_t child_poll_after(child *process, uint64_t length_ns)
{
    uint64_t start_ns = monotonic_ns();
    sleep_ns(length_ns);
    child_poll(process);
    return counted_sleep_ns(start_ns, length_ns);
}
