/* Startup mode, as a suite drives it. */
#ifndef KPICK_DISPATCH_TUNE_H
#define KPICK_DISPATCH_TUNE_H

#include <kpick/kpick.h>

typedef struct {
    /* Runs before each trial; false stops the tuning, which is no error. May be NULL. */
    bool (*go_on)(const char *impl, bool first_run, void *user);
    void *user;
    double most_for_close_impls_ns; /* if not 0, lowers the op's tune_budget_ns */
    bool stopped;                   /* set by tune_shape */
} tune_control;

kpick_status tune_shape(kpick_op *op, const int64_t *shape, void *args, void *stream,
                        tune_control *control);

/* Whether that would run any impl. If not, and `may_prepare`, this does all that it would. */
kpick_status tune_is_needed(kpick_op *op, const int64_t *shape, bool may_prepare, bool *needed);

#endif
