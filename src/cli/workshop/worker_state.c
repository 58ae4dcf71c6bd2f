#include "cli/workshop/worker_state.h"

#include <stdio.h>

void worker_step(worker_state *state, const char *key, const char *step)
{
    snprintf(state->current.text, sizeof state->current.text, "%s", key);
    snprintf(state->step, sizeof state->step, "%s", step);
    state->impl[0] = '\0';
    state->is_short = state->is_point = false;
    state->patience_ns = 0;
    state->steps++;
}

void worker_trial(worker_state *state, const char *impl, bool first_run)
{
    snprintf(state->impl, sizeof state->impl, "%s", impl);
    state->trials++;
    state->is_short = !first_run;
    state->steps++;
}
