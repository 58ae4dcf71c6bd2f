#include "cli/base/worker.h"

static worker_state state_of_command;
worker_state *own_state = &state_of_command;
void (*end_children)(void);
const char *command_name = "";
char trouble_place[2048];
void (*on_giving_up)(const char *failure);

static void put_complaint(char *line)
{
    text_make_printable(line);
    fprintf(stderr, "kpick%s%s: %s\n", *command_name ? " " : "", command_name, line);
}

void complain(const char *format, ...)
{
    char line[8192];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    put_complaint(line);
}

void give_up(exit_status status, const char *format, ...)
{
    char *failure = own_state->failure;
    size_t used = (size_t)(stpcpy(failure, trouble_place) - failure);
    va_list values;
    va_start(values, format);
    vsnprintf(failure + used, sizeof own_state->failure - used, format, values);
    va_end(values);
    if (on_giving_up)
        on_giving_up(failure);
    fflush(stdout);
    own_state->status = status;
    own_state->finished = true;
    if (!own_state->is_worker) {
        if (end_children)
            end_children();
        put_complaint(failure);
        interruption_deliver();
    }
    /* Exit handlers could wait for a device that has hung. */
    _exit((int)status);
}

void must(kpick_status status)
{
    if (status == KPICK_OK)
        return;
    own_state->code = status;
    give_up(status == KPICK_ERROR_ABSENT ? EXIT_ABSENT : EXIT_FAILED, "%s", kpick_last_error());
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        give_up(own_state->is_worker ? EXIT_FAILED : EXIT_USAGE, "there is not enough memory");
    return memory;
}
