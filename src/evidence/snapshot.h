/* What lies behind a kpick_decision. It needs nothing of its op once it is made. */
#ifndef KPICK_EVIDENCE_SNAPSHOT_H
#define KPICK_EVIDENCE_SNAPSHOT_H

#include "dispatch/lineup.h"
#include "measure/validity.h"

typedef struct {
    kpick_impl_evidence evidence;
    uint64_t order;
    uint32_t index; /* in the op */
    char why[KPICK_MAX_NAME + 1];
    char reason[KPICK_MAX_NAME + 80];
} impl_entry;

/* One allocation but for the story and the searches: this, the impls, the samples, and then the
 * names. */
typedef struct {
    kpick_decision decision;
    impl_entry *impls;
    kpick_sample *samples;
    int64_t shape[KPICK_MAX_RANK];
    int64_t bucket[KPICK_MAX_RANK];
    char op[KPICK_MAX_NAME + 1];
    char shape_names[KPICK_MAX_NAME + 1];
    bool is_example; /* of the shapes that share its record, it came first */

    kpick_arch arch;
    char device[KPICK_MAX_NAME + 1]; /* a GPU's identity, else "" */
    double flops, bytes, calls;      /* 0: unknown */
    /* The race that decided, else the one under way, else NULL. Once the snapshot is whole, its
     * entrants' `impl` are places in `impls`. */
    race_story *story;
    assessment assessed;
    json_t *searches; /* NULL if its op has no spaces */
} snapshot;

/* Of the impl with that index in the op, which it must have. */
impl_entry *snapshot_entry(const snapshot *copy, uint32_t index);

/* kpick_decision_get, for a case whose cost may be known. */
kpick_status snapshot_get(const char *function, const kpick_case *which, kpick_decision **out);

/* Its two steps. The first needs the op's lock, leaves the impls in the op's order, and gives NULL
 * for lack of memory. `predicted` serves a predicted shape, and `scale` is its bucket_scale. */
snapshot *snapshot_take(const shape_record *record, const int64_t *shape,
                        const candidate *predicted);
void snapshot_assess(snapshot *copy, const kpick_case *which, double scale);

#endif
