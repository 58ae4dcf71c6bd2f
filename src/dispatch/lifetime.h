#ifndef KPICK_DISPATCH_LIFETIME_H
#define KPICK_DISPATCH_LIFETIME_H

#include "dispatch/points.h"

/* kpick_op_add. With the last two it lists a space, which must last until `destroy` runs. */
kpick_status op_add(kpick_op *op, const kpick_impl_desc *desc, const kpick_space_desc *space,
                    const space_hooks *hooks);

#endif
