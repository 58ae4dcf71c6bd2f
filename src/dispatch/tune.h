/* Startup mode, as a suite drives it. */
#ifndef KPICK_DISPATCH_TUNE_H
#define KPICK_DISPATCH_TUNE_H

#include <kpick/kpick.h>

typedef struct {
    const char *impl;
    bool first_run;
    uint64_t point;      /* if a search is trying it: its number, from 1 */
    uint64_t timeout_ns; /* if that is to be shorter than the policy's */
    bool releases;       /* it is no trial, and cannot be stopped */
} tune_step;

typedef struct {
    /* Runs before each trial; false stops the tuning, which is no error. May be NULL. */
    bool (*go_on)(const tune_step *next, void *user);
    void *user;
    double most_for_close_impls_ns; /* if not 0, lowers the op's tune_budget_ns */
    double most_for_searches_ns;    /* if not 0, a search pauses then, and its best so far race */
    bool stopped, paused;           /* set by tune_shape */
} tune_control;

kpick_status tune_shape(kpick_op *op, const int64_t *shape, void *args, void *stream,
                        tune_control *control);

/* Whether that would run any impl. If not, and `may_prepare`, this does all that it would. */
kpick_status tune_is_needed(kpick_op *op, const int64_t *shape, bool may_prepare, bool *needed);

#endif
