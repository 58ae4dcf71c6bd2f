#include "dispatch/serve_only.h"

#include <stdlib.h>

#include "dispatch/failure.h"
#include "dispatch/serve.h"

kpick_status serve_only_call(binding *bound, void *args, void *stream)
{
    call work = call_for(bound, args, stream);
    work.may_block = false;
    const shape_record *record = bound->record;
    const candidate *server = record->server;
    if (!server)
        return refuse_shape(record, work.shape);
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

/* The route lies where another plan has its shape. */
kpick_plan *serve_only_create(binding *bound)
{
    kpick_plan *plan = malloc(sizeof *plan + sizeof(route));
    if (!plan)
        return NULL;
    *(route *)(void *)(plan + 1) = (route){.target = {.run = enter, .launch.user = bound}};
    plan->binding = bound;
    atomic_init(&plan->ready, serve_only_entry(plan));
    return plan;
}

const kpick_target *serve_only_entry(const kpick_plan *plan)
{
    return (const kpick_target *)(const void *)(plan + 1);
}
