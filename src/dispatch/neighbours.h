/* An op's latest decided shapes, from which a new shape takes its first guess. All need the op's
 * lock. */
#ifndef KPICK_DISPATCH_NEIGHBOURS_H
#define KPICK_DISPATCH_NEIGHBOURS_H

#include "dispatch/record.h"

/* Without memory there is just one guess fewer. */
void neighbours_add(shape_record *decided);

/* The winner of the nearest, by the ratios of their integers. May be NULL. */
const impl *neighbours_guess(const shape_record *record);

#endif
