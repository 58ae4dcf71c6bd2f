/* What a device's clock can show, and speed assertions that hold on any machine. Both use the
 * measuring code of kpick_tune. The rules at the top of kpick.h hold here too. A frozen context
 * reads no clock, and so refuses both. */
#ifndef KPICK_MEASURE_H
#define KPICK_MEASURE_H

#include <kpick/evidence.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Calibration --------------------------------------------------------------------------- */

#define KPICK_CALIBRATE_AGAIN 1U /* measure even if the device has a calibration */

typedef struct {
    size_t struct_size;
    kpick_device *device; /* NULL: the CPU */
    /* Does, or queues on `stream`, steady work in proportion to `units`; with 0, an empty launch.
     * Returns 0 when done. NULL: a loop on the CPU; on a device, flushes of its L2 cache, and so
     * no kernel's launch. Under a fake clock, this is what lets time pass. */
    int (*work)(uint64_t units, void *stream, void *user);
    void *user;
    uint32_t flags;    /* KPICK_CALIBRATE_... */
    uint32_t reserved; /* must be 0 */
} kpick_calibrate_options;

typedef enum {
    KPICK_STALLS_ABSENT = 0,  /* there is no counter, as on any device */
    KPICK_STALLS_WORK = 1,    /* the counter showed a stall */
    KPICK_STALLS_UNTESTED = 2 /* there is a counter, but no stall came for it to show */
} kpick_stall_evidence;

#define KPICK_NOISE_POINTS 4

/* You set struct_size, and kpick fills in what fits. */
typedef struct {
    size_t struct_size;
    double resolution_ns;  /* the step of the clock that times trials: a device's events, if any */
    double clock_cost_ns;  /* what that clock shows for an interval with nothing in it */
    double jitter_ns;      /* the interquartile range of the shortest intervals */
    double launch_ns;      /* of an empty call or launch */
    double wall_launch_ns; /* the same by the wall clock, with the wait for a device */
    /* The shortest run that can be ranked: timed alone, as in live mode, and in batches. */
    double floor_ns;
    double batched_floor_ns;
    /* For runs of about 1 us, 10 us, 100 us and 1 ms, where the work could be made that long: their
     * median, and their interquartile range as a share of it. The rest are 0. */
    double noise_at_ns[KPICK_NOISE_POINTS];
    double noise[KPICK_NOISE_POINTS];
    uint32_t stall_evidence; /* a kpick_stall_evidence */
    bool cached;             /* it was measured before this call */
    bool reserved[3];
} kpick_calibration;

/* Measures a device in under a second, unless one of its identity has a calibration already. From
 * then on it sets the batches and margins of races on such devices. On the system's clock it serves
 * every context of the process, and is stored beside this context's cache, if it has one, for later
 * ones. On a clock of your own it serves this context alone. options and out may be NULL.
 *
 * Nothing calibrates unasked, and collective ops race without a calibration. */
KPICK_API kpick_status kpick_calibrate(kpick_context *context,
                                       const kpick_calibrate_options *options,
                                       kpick_calibration *out);

/* ---- Paired comparison --------------------------------------------------------------------- */

/* Set at most one of at_least and within. With neither, the claim is at_least 1. */
typedef struct {
    size_t struct_size;
    double at_least; /* B is at least this many times as fast as A */
    double within;   /* neither takes more than this share longer than the other: 0.05 is 5% */
    /* No pair starts after it. 0: 600 ms; for long impls the time of 64 pairs, up to 10 s, and of
     * 8 in any case. A clear answer comes sooner. */
    uint64_t budget_ns;
    void *stream; /* of the op's device; NULL: its own */
    void (*announce)(const char *impl,
                     void *user); /* before each run, so that a crash can be blamed */
    /* If set, the machine's conditions are watched, and each warning comes here at the end. First
     * calls are then those of the op's race, if it has had one. */
    void (*warn)(const kpick_warning *warning, void *user);
    void *user;
    /* Of one run. A claim cannot hold at a speed that the device cannot reach. */
    double flops, bytes;
} kpick_claim;

typedef enum {
    KPICK_INCONCLUSIVE = 0, /* the interval lies on both sides, or the clock cannot tell */
    KPICK_HOLDS = 1,
    KPICK_FAILS = 2 /* also if an impl failed, declined or did not match the reference */
} kpick_answer;

/* You set struct_size, and kpick fills in what fits. */
typedef struct {
    size_t struct_size;
    uint32_t answer; /* a kpick_answer */
    uint32_t pairs;
    double ratio;      /* A's time over B's, so above 1 where B is faster; 0 if there is none */
    double low, high;  /* hold the true ratio with at least 95% confidence; high may be infinite */
    double a_ns, b_ns; /* a run's mean, less stalls and rare pauses */
    /* The share of samples that held a stall; with no stall evidence, of those that took a quarter
     * longer than their impl's lower quartile. */
    double disturbed;
    double floor_ns;     /* the shortest run that could be ranked */
    uint64_t elapsed_ns; /* since each impl's first run ended; the budget counts from then too */
    const char *clock;   /* as in kpick_decision; static storage */
    bool verified;       /* both are the reference, or have just passed against it */
    bool below_floor;    /* both are, and so the answer is inconclusive */
    bool stall_evidence;
    bool flushed; /* caches were emptied before each run, as the op's policy asks */
    uint32_t reserved;
    char summary[288]; /* the answer and its grounds in one line, for a test's message */
    /* Each one's first run in this comparison, without its prepare hook, and no part of the ratio.
     * 0 if it was not timed alone. */
    double a_first_ns, b_first_ns;
} kpick_comparison;

/* Runs two impls of an op, by name, in shuffled pairs on args, which are scratch. It follows the
 * op's policy, reset hook and check, and prepares states of its own. It needs no calibration, and
 * neither reads nor changes the op's decisions. Not for collective ops. claim may be NULL.
 *
 * KPICK_OK means that there is an answer, so test out->answer == KPICK_HOLDS. After any other
 * status the answer is inconclusive, and the summary is the error's message. After
 * KPICK_ERROR_TIMEOUT its states are never released, since the work may still be using them. */
KPICK_API kpick_status kpick_compare(kpick_op *op, const int64_t *shape, void *args, const char *a,
                                     const char *b, const kpick_claim *claim,
                                     kpick_comparison *out);

/* The same for two plain functions on the CPU, which are unverified. context gives its clock and
 * seed; NULL: the system's clock. */
KPICK_API kpick_status kpick_compare_functions(kpick_context *context, void (*a)(void *args),
                                               void (*b)(void *args), void *args,
                                               const kpick_claim *claim, kpick_comparison *out);

/* "holds", "fails" or "inconclusive". Static storage. */
KPICK_API const char *kpick_answer_name(kpick_answer answer);

#ifdef __cplusplus
}
#endif

#endif
