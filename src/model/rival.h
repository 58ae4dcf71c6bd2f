/* Which impl, if any, a call should try in place of the one that serves. */
#ifndef KPICK_MODEL_RIVAL_H
#define KPICK_MODEL_RIVAL_H

#include "model/outlook.h"

#define NO_RIVAL UINT32_MAX

enum {
    MOST_RUNS = 10,    /* of one impl on a shape, outside a race */
    MOST_DECLINES = 3, /* in a row, before it has no more trials */
};

/* For a server that has cost far more than some rival was predicted to, and so may have met a cliff
 * that the rival has not. The ledger has no say in this. */
uint32_t rival_off_cliff(const learner *self, const outlook *shape, uint32_t server);

/* For a studied shape: the most promising trial that is worth having and can be paid for. */
uint32_t rival_worth_trying(const learner *self, outlook *shape, uint32_t server, double *price_ns);

#endif
