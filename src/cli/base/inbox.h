/* What one child writes for its parent. It goes through a pipe, since `ulimit -f` would cut even a
 * file in memory short. */
#ifndef KPICK_CLI_BASE_INBOX_H
#define KPICK_CLI_BASE_INBOX_H

#include <stdio.h>

#include <kpick/kpick.h>

/* Starts zeroed. */
typedef struct {
    FILE *sender; /* the child's */
    int receiver;
    char *text; /* all that was collected, and a zero byte */
    size_t length;
} inbox;

/* Before the child starts. It needs closing even after a failure. */
kpick_status inbox_open(inbox *box);

/* Never waits. Call it while the child runs, which waits when the pipe is full, and once more when
 * it has ended. */
void inbox_collect(inbox *box);

void inbox_close(inbox *box);

#endif
