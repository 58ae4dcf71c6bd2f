#include <signal.h>

#include "cli/base/worker.h"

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
