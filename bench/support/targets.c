#include "support/targets.h"

#include <stdio.h>
#include <stdlib.h>

static bool missed;

void require(kpick_status status)
{
    if (status == KPICK_OK)
        return;
    fprintf(stderr, "cannot run the benchmark: %s\n", kpick_last_error());
    exit(2);
}

const char *judge_target(bool met)
{
    missed |= !met;
    return met ? "ok" : "MISSED";
}

int targets_exit_status(void)
{
    return missed;
}
