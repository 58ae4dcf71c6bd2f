/* The one reader of evidence files (docs/formats.md). What it gives has been checked: indexes are
 * in range, numbers are finite, and strings are UTF-8, though they may hold any markup or control
 * code. All of it lives until evidence_close. */
#ifndef KPICK_EVIDENCE_READING_FILE_H
#define KPICK_EVIDENCE_READING_FILE_H

#include <kpick/evidence.h>

#include "cache/search_log.h"
#include "race/race.h"

enum { EVIDENCE_MAX_BYTES = 1 << 30, EVIDENCE_MAX_DECISIONS = 1000000 };

#define EVIDENCE_NO_IMPL UINT32_MAX

typedef struct {
    const char *name;
    const char *value; /* a number as text; for null, "unknown" or a setting's "none" */
} evidence_fact;

typedef struct {
    uint32_t impl; /* an index into the decision's impls */
    uint32_t runs;
    double at_ns;      /* when it began: the sum of the earlier samples' elapsed_ns * runs */
    double elapsed_ns; /* per run; 0 for an impossible time that was no number */
    double stalled_ns;
    kpick_sample_quality quality;
    bool warmup;
} evidence_sample;

typedef struct {
    uint32_t impl; /* an index into the decision's impls */
    entrant_state state;
    double estimate_ns;
} evidence_entrant;

/* What a race was told and what it made of it; only a replay needs this. A row's time may be NaN.
 */
typedef struct {
    race_rules rules;
    const evidence_entrant *entrants; /* rules.entrants of them */
    const race_entry *rows;
    uint32_t row_count;
    race_verdict verdict;
    bool is_complete;
    bool is_below_floor; /* so that its verdict is not clear */
    bool had_unchecked;  /* impls, which kept the decision provisional */
    uint64_t digest;     /* of the rows as they were written */
} evidence_race;

typedef struct {
    const char *space;
    const char *parameters[KPICK_MAX_PARAMETERS];
    search_log log;
} evidence_search;

typedef struct {
    const char *op;
    int64_t shape[KPICK_MAX_RANK];
    int64_t bucket[KPICK_MAX_RANK];
    size_t rank;
    const char *shape_names; /* as the op gave them; may be NULL */
    const char *arch;
    const char *device;
    const char *clock;
    const char *label;   /* tells apart decisions of one shape, as "run 17"; may be NULL */
    const char *failure; /* why the case has no decision; may be NULL */
    bool wrong_pick;     /* of a stress test, which knows the right one */
    uint32_t winner;     /* an index into impls, or EVIDENCE_NO_IMPL */
    uint32_t
        prediction; /* the same. A decision has one if its source says so, and then no winner */
    kpick_verdict verdict;
    kpick_source source;
    double estimate_ns, margin;       /* as in kpick_decision; 0: unknown */
    double flops, bytes, calls;       /* 0: unknown */
    const kpick_impl_evidence *impls; /* best first */
    size_t impl_count;
    const evidence_sample *samples; /* in the order taken */
    size_t sample_count;
    kpick_validity validity;
    const kpick_warning *warnings;
    size_t warning_count;
    const evidence_race *race; /* NULL: it had none, as when it was cached */
    const evidence_search *searches;
    size_t search_count;
} evidence_decision;

typedef struct {
    const char *op;
    double time_ns;               /* its cases' calls times their winners' estimates */
    double share;                 /* of all ops' time, from 0 to 1 */
    double gain_if_twice_as_fast; /* of the whole suite */
    double gain_limit;            /* the same if it took no time; 0: there is no limit */
} evidence_share;

/* One arch of a stress test. */
typedef struct {
    const char *arch;
    const char *device;  /* NULL: the arch was absent, and the counts are 0 */
    const char *failure; /* why it was absent or ended early; may be NULL */
    bool holds;
    uint64_t runs;
    uint64_t wrong;       /* kpick's picks */
    uint64_t model_wrong; /* those of the one-timed-call model */
    uint64_t clear, tie, provisional;
    uint64_t checked_trials, stalled_trials;
} evidence_stress;

typedef struct {
    const char *version; /* of the kpick that wrote it */
    const evidence_fact *environment;
    size_t environment_count;
    const evidence_decision *decisions;
    size_t decision_count;
    const evidence_share *shares; /* the largest first; none unless it came from a suite */
    size_t share_count;
    const evidence_stress *stress; /* none unless it came from a stress test */
    size_t stress_count;
    const evidence_fact *stress_settings;
    size_t stress_setting_count;
    struct evidence_block *memory;
} evidence_file;

/* A failure's message names the file and the cause. *out then holds
 * nothing. */
kpick_status evidence_open(const char *path, evidence_file *out);

void evidence_close(evidence_file *file);

#endif
