/* Spaces: families of impls with parameters, too many to build them all. kpick_tune searches a
 * space, and races its best points with the op's other impls. The rules at the top of kpick.h hold
 * here too.
 *
 * A point that has been found is an impl named after its space and its values, such as
 * "tiled/rows=4/unroll=2". kpick_winner gives that name, and kpick_force and kpick_exclude take it.
 */
#ifndef KPICK_SPACE_H
#define KPICK_SPACE_H

#include <kpick/kpick.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KPICK_MAX_PARAMETERS 64   /* of a space */
#define KPICK_MAX_VALUES 1048576U /* of a parameter */
#define KPICK_MAX_POINTS 65536U   /* that one search tries */

typedef struct {
    const char *name;      /* spelled like an impl's, with no '/' or '=' */
    const int64_t *values; /* in any order; the search takes close values to be alike */
    size_t count;
} kpick_parameter;

typedef struct {
    size_t struct_size;
    const char *name;                  /* as an impl's, among which it is listed */
    const char *version;               /* a change voids cached searches */
    const kpick_parameter *parameters; /* a point is one value of each, in this order */
    size_t parameter_count;
    /* Must be cheap, and give the same answer each time. NULL: every point suits every shape. */
    bool (*allows)(const int64_t *point, const int64_t *shape, void *user);
    /* Builds one point for a shape (or its bucket), as an impl's hook does. Nonzero rules it out.
     * `point` lasts as long as the state. */
    int (*prepare)(const int64_t *point, const int64_t *shape, void *user, void **state);
    void (*release)(void *state, void *user);
    int (*run)(void *args, const kpick_launch *launch); /* launch->state is what prepare made */
    void *user; /* stays yours, unless there is a `destroy` */
    /* kpick_tune prepares at most this many distinct points for a shape, failed ones included. If
     * it is set, no time budget ends the search sooner. 0: up to 200, within the policy's
     * tune_budget_ns, or else 2 minutes. */
    uint64_t max_points;
    void (*destroy)(void *user); /* runs once, when the op is destroyed */
} kpick_space_desc;

/* As kpick_op_add. It copies the parameters, and builds nothing.
 *
 * A point is built again for each shape or bucket that it serves, so keep code that does not
 * depend on the shape in `user`. A search holds at most 7 points built. With other values it
 * starts from its old finalists, and with another version from nothing. `allows` may refuse all
 * but about one point in a million. If no impl can serve a call, the call builds points until
 * one works, up to 48. Under isolation, a run is ended after 2 s and 20 times the best, and a
 * build after 15 s and 30 times the longest. */
KPICK_API kpick_status kpick_op_add_space(kpick_op *op, const kpick_space_desc *desc);

/* The values of the point that is locked in for the shape, as kpick_winner has it; NULL if none is.
 * They live as long as the op. */
KPICK_API const int64_t *kpick_winning_point(kpick_op *op, const int64_t *shape);

/* kpick_exclude, for a program that restarts the process that searches: the point ended the last
 * one after this long, which counts against the search's budget. */
KPICK_API kpick_status kpick_exclude_lost(kpick_op *op, const int64_t *shape, const char *name,
                                          const char *reason, uint64_t lost_ns);

#ifdef __cplusplus
}
#endif

#endif
