#include "cli/base/isolated.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/children.h"
#include "cli/base/values.h"
#include "support/error.h"
#include "support/text.h"

enum { MAX_LAST_WORDS = 300 };

typedef struct {
    kpick_status (*job)(void *data);
    int error_pipe;
    bool finished;
    kpick_status status;
    char step[160];
    char message[1400];
    max_align_t data[];
} exchange;

static exchange *own_exchange;

void isolated_step(const char *format, ...)
{
    if (!own_exchange)
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(own_exchange->step, sizeof own_exchange->step, format, values);
    va_end(values);
}

static int do_job(void *argument)
{
    exchange *shared = own_exchange = argument;
    /* Drivers and layers also print on standard output, which is for results. */
    dup2(shared->error_pipe, STDOUT_FILENO);
    dup2(shared->error_pipe, STDERR_FILENO);
    shared->status = shared->job(shared->data);
    snprintf(shared->message, sizeof shared->message, "%s", kpick_last_error());
    fflush(stdout);
    shared->finished = true;
    return 0;
}

static void collect(inbox *errors, inbox *results)
{
    inbox_collect(errors);
    if (results)
        inbox_collect(results);
}

static void await_job(exchange *shared, child *process, uint64_t timeout_ns, inbox *errors,
                      inbox *results)
{
    for (uint64_t waited_ns = 0; !process->ended && !interruption() && waited_ns < timeout_ns;) {
        collect(errors, results);
        waited_ns += child_poll_after(process, 10 * MILLISECOND_NS);
    }
    bool ended = process->ended;
    children_end(process, 1);
    collect(errors, results);
    if (shared->finished)
        return;

    shared->status = ended ? KPICK_ERROR_DRIVER : KPICK_ERROR_TIMEOUT;
    if (interruption())
        snprintf(shared->message, sizeof shared->message, "interrupted by signal %d (%s)",
                 interruption(), strsignal(interruption()));
    else if (ended)
        snprintf(shared->message, sizeof shared->message, "its process %s",
                 child_ending_text(process).text);
    else
        snprintf(shared->message, sizeof shared->message, "its process had not finished after %s",
                 duration_text((double)timeout_ns).text);
}

static void relay_errors(const inbox *errors, char last_words[MAX_LAST_WORDS])
{
    fwrite(errors->text, 1, errors->length, stderr);
    size_t start = errors->length < MAX_LAST_WORDS ? 0 : errors->length - MAX_LAST_WORDS + 1;
    snprintf(last_words, MAX_LAST_WORDS, "%s", errors->text + start);
    for (char *line_end; (line_end = strchr(last_words, '\n'));)
        *line_end = line_end[1] ? ' ' : '\0';
}

static kpick_status start_and_await(exchange *shared, uint64_t timeout_ns, inbox *errors,
                                    inbox *results)
{
    child process;
    interruption_defer();
    fflush(stdout);
    kpick_status status = child_start(&process, do_job, shared);
    if (status != KPICK_OK)
        return status;
    await_job(shared, &process, timeout_ns, errors, results);

    char last_words[MAX_LAST_WORDS];
    relay_errors(errors, last_words);
    if (shared->status == KPICK_OK)
        return KPICK_OK;
    return error_set(shared->status, "%s%s%s%s%s", shared->step, shared->step[0] ? ": " : "",
                     shared->message, last_words[0] ? "; it printed: " : "", last_words);
}

kpick_status run_isolated_into(kpick_status (*job)(void *data), void *data, size_t size,
                               uint64_t timeout_ns, inbox *results)
{
    exchange *shared = shared_memory_create(sizeof *shared + size);
    if (!shared)
        return error_no_memory("starting a process");
    inbox errors = {0};
    kpick_status status = inbox_open(&errors);
    if (status == KPICK_OK) {
        shared->job = job;
        shared->error_pipe = fileno(errors.sender);
        memcpy(shared->data, data, size);
        status = start_and_await(shared, timeout_ns, &errors, results);
        memcpy(data, shared->data, size);
    }
    inbox_close(&errors);
    shared_memory_destroy(shared, sizeof *shared + size);
    return status;
}

kpick_status run_isolated(kpick_status (*job)(void *data), void *data, size_t size,
                          uint64_t timeout_ns)
{
    return run_isolated_into(job, data, size, timeout_ns, NULL);
}
