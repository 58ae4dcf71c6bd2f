#include "peers/calls.h"

static int nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

__attribute__((used)) static impl_function *choose(void)
{
    return nothing;
}

int chosen_by_ifunc(void *args, const kpick_launch *launch) __attribute__((ifunc("choose")));
