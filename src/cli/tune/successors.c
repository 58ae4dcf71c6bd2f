/* A worker has a successor only after blaming one more impl or failing one more case, so they end.
 */
#include <signal.h>

#include "cli/tune/tune.h"

/* Makes the state that of a worker which had noticed the trouble itself. */
static void assign_blame(const worker *lost, tune_job *job)
{
    worker_state *state = lost->state;
    const char *ending = lost->passed_ns ? TEXT("had not returned after %s", TIME(lost->passed_ns))
                                         : TEXT("%s", worker_ending(lost).text);
    json_t *entry = json_object_get(job->cases, job->current.text);
    /* As in the library's own isolation, SIGKILL is the system's doing and not the impl's. But a
     * search would come to the same point again. */
    bool was_killed = !lost->passed_ns && !job->is_point && child_signal(&lost->process) == SIGKILL;
    const char *cause =
        was_killed && *state->impl
            ? TEXT("the worker %s in \"%.60s\", most likely for lack of memory", ending,
                   state->impl)
            : TEXT("outside any impl, while %s, the worker %s", state->step, ending);
    job->needs_successor = true;
    if (entry && *state->impl && !was_killed && !entry_blames(entry, state->impl)) {
        entry_add_fault(entry, state->impl, lost->passed_ns ? "hung" : "crashed",
                        TEXT("%s %s", lost->passed_ns ? "it" : "its process", ending),
                        job->is_point, lost->passed_ns);
    } else if (entry && !text_in(entry, "failure")) {
        entry_fail(entry, cause);
    } else {
        COPY(state->failure, cause);
        state->status = EXIT_FAILED;
    }
}

static exit_status take_stock(const worker_state *state, const tune_job *job, tune_outcome *outcome)
{
    progress_end();
    outcome->lost_cache |= state->lost_output;
    outcome->trials += job->trials;
    if (*state->device)
        COPY(outcome->device, state->device);
    COPY(outcome->failure, interruption() ? TEXT("interrupted: %s", strsignal(interruption()))
                           : job->needs_successor && job->request->no_isolate
                               ? "stopped early: going on needs isolation; drop --no-isolate"
                               : state->failure);
    return state->status || !*outcome->failure ? state->status : EXIT_FAILED;
}

static exit_status work_here(tune_job *job, tune_outcome *outcome)
{
    int results = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    tune_in_worker(job);
    fflush(stdout);
    dup2(results, STDOUT_FILENO);
    return take_stock(own_state, job, outcome);
}

exit_status tune_with_workers(const tune_request *request, tune_outcome *outcome)
{
    tune_job fresh = {request, .cases = outcome->cases};
    if (request->no_isolate)
        return work_here(&fresh, outcome);
    exit_status status = EXIT_HOLDS;
    for (bool needs_another = true; needs_another && status == EXIT_HOLDS;) {
        worker each;
        worker_start(&each, tune_in_worker, &fresh, sizeof fresh);
        worker_await(&each, LONG_TIMEOUTS * request->timeout_ns);
        for (json_t *entries; (entries = worker_message(&each));)
            json_object_update_new(outcome->cases, entries);
        tune_job *job = (void *)each.state->data;
        if (!each.state->finished && !interruption())
            assign_blame(&each, job);
        status = take_stock(each.state, job, outcome);
        needs_another = job->needs_successor;
        worker_close(&each);
    }
    return status;
}
