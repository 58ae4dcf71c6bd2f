/* Tuning at startup: a suite lists ops and their cases, and one call tunes them all within a
 * budget. The rules at the top of kpick.h hold here too. */
#ifndef KPICK_SUITE_H
#define KPICK_SUITE_H

#include <kpick/kpick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use a suite, but for kpick_suite_cancel. Other threads may call its ops
 * all the while, so it can be tuned in the background. */
typedef struct kpick_suite kpick_suite;

#define KPICK_MAX_CASES 1000000U

/* You own *out. Destroy it before its ops. */
KPICK_API kpick_status kpick_suite_create(kpick_suite **out);

/* Accepts NULL. */
KPICK_API void kpick_suite_destroy(kpick_suite *suite);

typedef struct {
    size_t struct_size;
    kpick_op *op;
    /* Makes scratch arguments for any shape, and returns 0, or else a code as kpick_fail does. It
     * is not called for a shape with a final or cached verdict. NULL: the op takes no arguments. */
    int (*make_args)(const int64_t *shape, void *user, void **args);
    void (*free_args)(void *args, void *user);
    /* The work of one call, for cases that do not state theirs. May be NULL. */
    void (*cost)(const int64_t *shape, void *user, double *flops, double *bytes);
    void *user;
    void (*destroy)(void *user); /* runs once, with the suite; not if adding the op fails */
} kpick_suite_op;

/* The op stays its context's. desc->user is the suite's if there is a `destroy`, and else yours. */
KPICK_API kpick_status kpick_suite_add_op(kpick_suite *suite, const kpick_suite_op *desc);

/* What the op was added with, as for making a shape's arguments yourself. Valid until another op is
 * added. NULL if it is not in the suite. */
KPICK_API const kpick_suite_op *kpick_suite_hooks(const kpick_suite *suite, const kpick_op *op);

typedef struct {
    size_t struct_size;
    kpick_op *op; /* already in the suite */
    const int64_t *shape;
    double flops; /* of one call; both 0: ask the op's `cost` */
    double bytes;
    double calls; /* how often the application makes it, beside the other cases; 0: 1 */
} kpick_case;

/* Copies the case with its shape. At most KPICK_MAX_CASES. */
KPICK_API kpick_status kpick_suite_add_case(kpick_suite *suite, const kpick_case *desc);

/* Drops an op's cases, or with NULL every case. The ops stay. */
KPICK_API void kpick_suite_clear_cases(kpick_suite *suite, const kpick_op *op);

/* In the order added; NULL past the end. A case is valid until the suite changes. */
KPICK_API kpick_op *kpick_suite_op_at(const kpick_suite *suite, size_t index);
KPICK_API const kpick_case *kpick_suite_case_at(const kpick_suite *suite, size_t index);
KPICK_API size_t kpick_suite_case_count(const kpick_suite *suite);

/* Made by kpick, and valid during the callback. */
typedef struct {
    const kpick_case *current;
    const char *impl;    /* about to be prepared or run; NULL: the case's turn has just ended */
    bool first_run;      /* of that impl in this turn */
    kpick_status status; /* how the turn ended; kpick_last_error has the message */
    size_t cases_done;   /* that have had a turn; one that is provisional may get a second */
    size_t case_count;
    uint64_t elapsed_ns;
    size_t case_index;   /* of `current`, in the suite */
    uint64_t point;      /* if `impl` is a point that a search is trying: its number, from 1 */
    uint64_t timeout_ns; /* if not 0, the search has no use for a run that takes longer */
    bool releasing;      /* `impl` is about to have a state released, which is no trial */
} kpick_progress;

typedef struct {
    size_t struct_size;
    /* For the whole call, on the clock of the first op's context; 0: none. No trial starts after
     * it. What is unfinished then runs its best so far, and goes on in live mode. */
    uint64_t budget_ns;
    /* Runs before each trial and after each case, on the calling thread. False cancels. */
    bool (*progress)(const kpick_progress *progress, void *user);
    void *user;
    /* Tunes only one shard of the cases, from 0, and counts only those. Shards are balanced by
     * estimated cost, the same on every machine. A shard_count of 0 is 1. */
    uint32_t shard;
    uint32_t shard_count;
} kpick_tune_options;

/* You set struct_size, and kpick fills in what fits. Each case is in one of the five counts. */
typedef struct {
    size_t struct_size;
    uint64_t settled;     /* needed no race: cached, forced, decided before, or with one impl */
    uint64_t raced;       /* to a final verdict */
    uint64_t provisional; /* raced, but not to a final one */
    uint64_t unfinished;
    uint64_t failed;
    uint64_t trials;
    uint64_t elapsed_ns;
} kpick_tune_summary;

/* Tunes the cases, those with the most to gain first. Running out of budget is no error. A case
 * that fails is logged, and the rest go on; the status and message are then the first failure's.
 * options and summary may be NULL. */
KPICK_API kpick_status kpick_suite_tune(kpick_suite *suite, const kpick_tune_options *options,
                                        kpick_tune_summary *summary);

/* From any thread, or a signal handler: the kpick_suite_tune under way, or else the next, starts no
 * more trials and returns KPICK_ERROR_CANCELLED. */
KPICK_API void kpick_suite_cancel(kpick_suite *suite);

/* What a plugin for `kpick tune --plugin` exports: it creates its ops for the device (which may be
 * the CPU) and lists them, with their usual cases. KPICK_ERROR_ABSENT says that it has none for
 * that arch. */
KPICK_API kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device,
                                         kpick_suite *suite);

#define KPICK_MAX_SHARDS 1048576U

/* How shards are balanced: the costliest item goes to the lightest shard, and so on. Ties go to the
 * earlier item and the lower shard, so every machine gives the same owners. */
KPICK_API kpick_status kpick_assign_shards(const double *costs, size_t count, uint32_t shards,
                                           uint32_t *owners);

/* ---- Checking without racing --------------------------------------------------------------- */

typedef enum {
    KPICK_CHECK_STARTS = 0, /* the impl is about to run; with no impl, `text` names another step */
    KPICK_CHECK_PASSED = 1,
    KPICK_CHECK_FAILED = 2, /* `text` says how */
    KPICK_CHECK_UNSUPPORTED = 3,
    KPICK_CHECK_DECLINED = 4
} kpick_check_news;

typedef struct {
    size_t struct_size;
    void (*report)(kpick_check_news news, const char *impl, const char *text, void *user);
    void *user;
    const kpick_suite *suite; /* if set, its hooks make the arguments, and `args` is unused */
    /* If set, its op of the same name gives the expected outputs, as the CPU's can for a GPU's.
     * Then the op's own reference is checked too. */
    const kpick_suite *references;
} kpick_check_options;

/* Runs the reference, and then each impl once and alone, on args, which are scratch. Of a space it
 * runs one point. All run in this process. It neither reads nor changes the op's decisions. options
 * may be NULL.
 *
 * KPICK_ERROR_IMPL_FAILED: one failed or did not match, and the rest still ran.
 * KPICK_ERROR_UNSUPPORTED: nothing was compared. Any other failure ends the check at once. */
KPICK_API kpick_status kpick_check_shape(kpick_op *op, const int64_t *shape, void *args,
                                         const kpick_check_options *options);

#ifdef __cplusplus
}
#endif

#endif
