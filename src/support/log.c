#include "support/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/text.h"

void log_message(const logger *log, kpick_log_level level, const char *format, ...)
{
    if (!log_wants(log, level))
        return;

    char on_stack[512];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(on_stack, sizeof on_stack, format, values);
    va_end(values);

    /* Without memory for a long line, its start will do. */
    char *on_heap = length >= (int)sizeof on_stack ? malloc((size_t)length + 1) : NULL;
    if (on_heap) {
        va_start(values, format);
        vsnprintf(on_heap, (size_t)length + 1, format, values);
        va_end(values);
    }

    char *line = on_heap ? on_heap : on_stack;
    text_make_printable(line);
    /* fprintf would take 10 kB of stack. */
    char *whole;
    if (log->write) {
        log->write(level, line, log->user);
    } else if (asprintf(&whole, "kpick: %s%s\n", level == KPICK_LOG_WARNING ? "warning: " : "",
                        line) > 0) {
        fputs(whole, stderr);
        free(whole);
    }
    free(on_heap);
}
