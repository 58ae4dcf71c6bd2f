/* Getting a shape's record, up to date with its op. These run the application's `supports` and log,
 * so hold no lock. */
#ifndef KPICK_DISPATCH_LOOKUP_H
#define KPICK_DISPATCH_LOOKUP_H

#include "dispatch/record.h"

/* Brings the record up to date. On KPICK_OK, and only then, returns holding the op's lock. */
kpick_status record_lock(shape_record *record);

typedef enum {
    LOOKUP_TO_ASK, /* it changes nothing, and a shape that is neither met nor cached is not found */
    LOOKUP_TO_CALL, /* the record is kept and bound if it has earned that */
    LOOKUP_TO_KEEP, /* it is, whatever the op's limit */
} lookup_purpose;

/* On KPICK_OK the record is locked, and the caller's to let go after unlocking it. */
kpick_status lookup_record(kpick_op *op, const int64_t *shape, lookup_purpose purpose,
                           shape_record **out);

/* A record that the op knows nothing of, with its candidates. Let it go whatever the status. */
kpick_status lookup_apart(kpick_op *op, const int64_t *shape, shape_record **out);

/* Unlocks it, and lets it go. */
void lookup_end(shape_record *record);

#endif
