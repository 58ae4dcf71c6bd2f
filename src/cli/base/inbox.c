#include "cli/base/inbox.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/error.h"

kpick_status inbox_open(inbox *box)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(KPICK_ERROR_LIMIT, "cannot open a pipe: %s", strerror(errno));
    /* So that the child seldom waits. Any size works. */
    fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
    *box = (inbox){fdopen(ends[1], "w"), ends[0], calloc(1, 1), 0};
    if (!box->sender) {
        close(ends[0]);
        close(ends[1]);
    }
    return box->sender && box->text ? KPICK_OK : error_no_memory("opening a pipe");
}

void inbox_collect(inbox *box)
{
    int waiting = 0;
    if (ioctl(box->receiver, FIONREAD, &waiting) != 0 || waiting == 0)
        return;
    char *grown = realloc(box->text, box->length + (size_t)waiting + 1);
    if (!grown)
        return;
    box->text = grown;
    ssize_t count = read(box->receiver, grown + box->length, (size_t)waiting);
    box->length += count > 0 ? (size_t)count : 0;
    grown[box->length] = '\0';
}

void inbox_close(inbox *box)
{
    if (box->sender) {
        fclose(box->sender);
        close(box->receiver);
    }
    free(box->text);
    *box = (inbox){0};
}
