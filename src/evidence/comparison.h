/* What kpick_compare shares with its easy form, and with the kpick command. */
#ifndef KPICK_EVIDENCE_COMPARISON_H
#define KPICK_EVIDENCE_COMPARISON_H

#include <kpick/measure.h>

#include "measure/monitor.h"

typedef struct {
    monitor conditions;                 /* has a turn between pairs */
    void (*announce)(const char *impl); /* before each trial, so that a crash can be blamed */
} comparison_monitor;

/* kpick_compare, monitored. `monitoring` may be NULL. */
kpick_status compare_monitored(kpick_op *op, const int64_t *shape, void *args,
                               const char *const names[2], const kpick_claim *claim,
                               comparison_monitor *monitoring, kpick_comparison *out);

/* Makes *out inconclusive, with the latest error as its summary, and gives the status. */
kpick_status comparison_refuse(kpick_status status, kpick_comparison *out);

#endif
