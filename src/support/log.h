/* Diagnostics, for the application's callback or standard error. */
#ifndef KPICK_SUPPORT_LOG_H
#define KPICK_SUPPORT_LOG_H

#include <kpick/kpick.h>

typedef struct {
    void (*write)(kpick_log_level level, const char *message, void *user);
    void *user;
    kpick_log_level level;
} logger;

static inline bool log_wants(const logger *log, kpick_log_level level)
{
    return level <= log->level;
}

/* May run the application's code, so hold no lock. */
void log_message(const logger *log, kpick_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
