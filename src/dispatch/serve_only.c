#include "dispatch/serve_only.h"

#include <stdlib.h>

#include "dispatch/serve.h"

/* Lies where another plan has its shape. */
typedef struct {
    route entry; /* for a device, or when there is no server */
    _Atomic(candidate *) server;
} serve_only_state;

static serve_only_state *state_of(kpick_plan *plan)
{
    return (serve_only_state *)(void *)(plan + 1);
}

kpick_status serve_only_call(shape_record *record, void *args, void *stream)
{
    const candidate *server = state_of(record->serve_only)->server;
    if (!server)
        return serve_refuse(record);
    call work = {.op = record->op, .args = args, .stream = stream};
    kpick_status status = call_enter(&work);
    if (status != KPICK_OK)
        return status;
    status = serve_route(&work, &server->direct);
    call_leave(&work);
    return status;
}

static int enter(void *args, const kpick_launch *launch)
{
    return (int)serve_only_call(launch->user, args, NULL);
}

kpick_plan *serve_only_create(shape_record *record)
{
    kpick_plan *plan = calloc(1, sizeof *plan + sizeof(serve_only_state));
    if (!plan)
        return NULL;
    state_of(plan)->entry.target = (kpick_target){.run = enter, .launch.user = record};
    plan->record = record;
    plan->ready = &state_of(plan)->entry.target;
    return plan;
}

static const kpick_target *target_for(kpick_plan *plan, const candidate *server)
{
    return server && !plan->record->op->device ? &server->direct.target
                                               : &state_of(plan)->entry.target;
}

void serve_only_set(shape_record *record, candidate *server)
{
    kpick_plan *plan = record->serve_only;
    if (!plan)
        return;
    state_of(plan)->server = server;
    plan->ready = target_for(plan, server);
}

void serve_only_replace(shape_record *record, candidate *failed, candidate *heir)
{
    kpick_plan *plan = record->serve_only;
    if (!plan)
        return;
    const kpick_target *expected = &failed->direct.target;
    if (atomic_compare_exchange_strong(&state_of(plan)->server, &failed, heir))
        atomic_compare_exchange_strong(&plan->ready, &expected, target_for(plan, heir));
}
