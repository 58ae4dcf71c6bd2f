/* This process loads no plugin and no driver, so each fork of it is a fresh process to them. A
 * worker has a successor only after blaming one more impl or failing one more case, so they end. */
#include "cli/tune/supervise.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/base/children.h"
#include "cli/base/inbox.h"
#include "cli/base/values.h"
#include "cli/tune/worker.h"
#include "support/error.h"

static const uint64_t POLL_NS = 5 * MILLISECOND_NS;

static exit_status give_up(tune_outcome *outcome, const char *what, const char *cause)
{
    snprintf(outcome->failure, sizeof outcome->failure, "%s: %s", what, cause);
    return EXIT_FAILED;
}

static int work_in_child(void *job)
{
    /* Plugins and drivers also print on standard output, which is for results. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    worker_run(job);
    return 0;
}

static void work_here(const worker_job *job)
{
    int results = dup(STDOUT_FILENO);
    if (results >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    worker_run(job);
    if (results >= 0) {
        dup2(results, STDOUT_FILENO);
        close(results);
    }
}

/* Gives the deadline that a step passed, or 0. */
static uint64_t await_worker(const worker_job *job, child *process, inbox *journal)
{
    uint64_t step = 0, waited_ns = 0, passed_ns = 0;
    while (!process->ended && !interruption() && !passed_ns) {
        inbox_collect(journal);
        uint64_t slept_ns = child_poll_after(process, POLL_NS);
        uint64_t deadline_ns =
            job->state->is_short ? job->request->timeout_ns : long_timeout_ns(job->request);
        uint64_t patience_ns = job->state->patience_ns, latest = job->state->steps;
        deadline_ns = patience_ns && patience_ns < deadline_ns ? patience_ns : deadline_ns;
        waited_ns = latest != step ? 0 : waited_ns + slept_ns;
        step = latest;
        passed_ns = !process->ended && waited_ns > deadline_ns ? deadline_ns : 0;
    }
    children_end(process, 1);
    inbox_collect(journal);
    return passed_ns;
}

/* A line that a crash cut short is no JSON, and changes nothing. */
static void read_journal(char *text, json_t *cases)
{
    while (text)
        json_object_update_new(cases, json_loads(strsep(&text, "\n"), 0, NULL));
}

/* Makes the state that of a worker which had noticed the trouble itself. */
static void assign_blame(const worker_job *job, const child *process, uint64_t passed_ns)
{
    worker_state *state = job->state;
    char ending[128];
    if (passed_ns)
        snprintf(ending, sizeof ending, "had not returned after %s",
                 duration_text((double)passed_ns).text);
    else
        snprintf(ending, sizeof ending, "%s", child_ending_text(process).text);
    char cause[256];
    json_t *entry = json_object_get(job->cases, state->current.text);
    /* As in the library's own isolation, SIGKILL is the system's doing and not the impl's. But a
     * search would come to the same point again. */
    bool was_killed = !passed_ns && !state->is_point && WIFSIGNALED(process->status) &&
                      WTERMSIG(process->status) == SIGKILL;
    if (entry && *state->impl && !was_killed && !entry_blames(entry, state->impl)) {
        snprintf(cause, sizeof cause, "%s %s", passed_ns ? "it" : "its process", ending);
        entry_add_fault(entry, state->impl, passed_ns ? "hung" : "crashed", cause, state->is_point,
                        passed_ns);
        state->needs_successor = true;
        return;
    }
    if (was_killed && *state->impl)
        snprintf(cause, sizeof cause, "the worker %s in \"%.60s\", most likely for lack of memory",
                 ending, state->impl);
    else
        snprintf(cause, sizeof cause, "outside any impl, while %s, the worker %s", state->step,
                 ending);
    if (entry && !text_in(entry, "failure")) {
        entry_fail(entry, cause);
        state->needs_successor = true;
    } else if (state->status == EXIT_HOLDS) {
        snprintf(state->failure, sizeof state->failure, "%s", cause);
        state->status = EXIT_FAILED;
    }
}

static kpick_status work_apart(worker_job *job)
{
    inbox journal = {0};
    kpick_status status = inbox_open(&journal);
    job->journal = journal.sender;
    child process;
    interruption_defer();
    status = status ? status : child_start(&process, work_in_child, job);
    if (status == KPICK_OK) {
        uint64_t passed_ns = await_worker(job, &process, &journal);
        read_journal(journal.text, job->cases);
        if (!job->state->finished && !interruption())
            assign_blame(job, &process, passed_ns);
    }
    inbox_close(&journal);
    return status;
}

static exit_status run_workers(worker_job *job, tune_outcome *outcome)
{
    worker_state *state = job->state;
    do {
        memset(state, 0, sizeof *state);
        if (job->request->no_isolate)
            work_here(job);
        else if (work_apart(job) != KPICK_OK)
            return give_up(outcome, "cannot start a worker", kpick_last_error());
        progress_end(&state->meter);
        outcome->lost_cache |= state->lost_output;
        outcome->trials += state->trials;
        if (*state->device)
            memcpy(outcome->device, state->device, sizeof outcome->device);
        if (interruption())
            return give_up(outcome, "interrupted", strsignal(interruption()));
    } while (state->needs_successor && state->status == EXIT_HOLDS && !job->request->no_isolate);

    if (state->needs_successor && state->status == EXIT_HOLDS)
        return give_up(outcome, "stopped early", "going on needs isolation; drop --no-isolate");
    memcpy(outcome->failure, state->failure, sizeof outcome->failure);
    return state->status;
}

exit_status supervise_tuning(const tune_request *request, tune_outcome *outcome)
{
    worker_job job = {request, outcome->cases, shared_memory_create(sizeof *job.state), NULL};
    if (!job.state)
        return give_up(outcome, "cannot start a worker", strerror(ENOMEM));
    exit_status status = run_workers(&job, outcome);
    shared_memory_destroy(job.state, sizeof *job.state);
    return status;
}
