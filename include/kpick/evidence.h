/* Whether a decision can be trusted, and all that it rests on as one JSON document, for
 * `kpick explain`, `kpick replay` and `kpick report`. The rules at the top of kpick.h hold here. */
#ifndef KPICK_EVIDENCE_H
#define KPICK_EVIDENCE_H

#include <kpick/suite.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A figure that could not be read or measured. That is not the same as fine. */
#define KPICK_UNKNOWN (-1.0)

/* kpick makes the two structs below, and they live as long as their decision. Later versions add
 * fields and kinds, so reach each only through the pointer that you are given. */

/* Any number may be KPICK_UNKNOWN, and any string NULL for the same reason. */
typedef struct {
    double disturbed_share; /* of the samples with stall evidence, those that held a stall */
    double winner_drift;    /* its late samples against its early ones; 0.1 is 10%, either way */
    double first_call_ns;   /* the winner's first run on the shape, without its prepare hook */

    /* These are read only by kpick_tune, and only on the system's clock. */
    double reference_drift; /* of a fixed workload that the host runs between rounds */
    double throttled_ns;    /* that a CPU quota held the cgroup back, in or just before the race */
    double load;            /* the system's, over the last minute */
    double cpus;            /* online */
    double gpu_clock_mhz;
    double gpu_max_clock_mhz;
    double gpu_temperature_c;
    double gpu_power_w;
    const char *governor;     /* of the CPU's frequency */
    const char *gpu_throttle; /* the reasons, in words; "" for none */

    /* These need a case's FLOPs or bytes: see kpick_suite_decision_get. */
    double flops_per_s;
    double bytes_per_s;
    double most_flops_per_s; /* a generous ceiling for the device */
    double most_bytes_per_s;

    bool flushed;  /* caches were emptied before each trial; else they were warm */
    bool verified; /* the winner is the reference, or has passed against it */
} kpick_validity;

/* The kinds of warning:
 *   disturbed      over 20% of the samples held a stall
 *   drift          the winner's best time, or the host's speed, moved by over 10%
 *   throttled      a CPU quota held the process back
 *   load           the last minute's load was above the number of CPUs
 *   governor       the CPU's governor is not "performance"
 *   gpu_throttled  power or heat held the GPU's clock down (NVML or amdgpu's files)
 *   first_call     a first run took over 1 ms, and 10 times its steady cost
 *   throughput     a case ran faster than the device can, as if it skipped its work
 *   below_floor    the winner and a rival are too short to rank
 *   provisional    the verdict is not final
 *   unverified     the winner was not checked against a reference */
typedef struct {
    const char *kind; /* a word that will not change, such as "drift" or "unverified" */
    const char *text; /* one line of plain words */
} kpick_warning;

/* NULL for NULL. */
KPICK_API const kpick_validity *kpick_decision_validity(const kpick_decision *decision);

/* NULL past the end. */
KPICK_API const kpick_warning *kpick_decision_warning(const kpick_decision *decision, size_t index);

/* kpick_decision_get for a suite's case, from 0, with the throughput that its cost gives. You
 * own *out. This, like the suite's export, counts as a use of the suite. */
KPICK_API kpick_status kpick_suite_decision_get(const kpick_suite *suite, size_t index,
                                                kpick_decision **out);

/* The evidence of each shape that the context's ops have met, with a NUL after its *size bytes.
 * Shapes that share a decision appear once, as their bucket. Release *text with free(). No op of
 * the context may be destroyed meanwhile. */
KPICK_API kpick_status kpick_evidence_export(kpick_context *context, char **text, size_t *size);

/* The same for each case that its op has met, with FLOPs, bytes, calls and each op's share. */
KPICK_API kpick_status kpick_suite_evidence_export(const kpick_suite *suite, char **text,
                                                   size_t *size);

/* The same two, into a file that they create or overwrite. One that cannot be written is
 * KPICK_ERROR_INVALID. */
KPICK_API kpick_status kpick_evidence_save(kpick_context *context, const char *path);
KPICK_API kpick_status kpick_suite_evidence_save(const kpick_suite *suite, const char *path);

#ifdef __cplusplus
}
#endif

#endif
