/* The first call on a shape, where the model has settled: it runs the impl predicted best, and
 * makes no record unless the time is a surprise. */
#ifndef KPICK_DISPATCH_GLANCE_H
#define KPICK_DISPATCH_GLANCE_H

#include "dispatch/serve.h"

/* False, having run no impl, if the call needs a record. Hold no lock. */
bool glance_call(call *work, kpick_status *status);

#endif
