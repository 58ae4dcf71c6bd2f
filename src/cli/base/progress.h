/* Progress on standard error: a bar on a terminal, and otherwise a line now and then. */
#ifndef KPICK_CLI_BASE_PROGRESS_H
#define KPICK_CLI_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *unit;
    uint64_t total;
    uint64_t start_ns;
    uint64_t next_show_ns;
    bool as_bar;
} progress;

/* `unit` is a plural, such as "runs". */
progress progress_start(const char *unit, uint64_t total);

/* Cheap to call often. `note` follows the count. */
void progress_show(progress *meter, uint64_t done, const char *note);

/* Erases the bar. */
void progress_end(const progress *meter);

#endif
