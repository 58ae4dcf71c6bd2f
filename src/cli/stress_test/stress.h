/* The stress test, for kpick stress and kpick gpu-check. */
#ifndef KPICK_CLI_STRESS_TEST_STRESS_H
#define KPICK_CLI_STRESS_TEST_STRESS_H

#include "cli/gpu/spinner.h"
#include "cli/load/load.h"
#include "simulate/trace_file.h"

enum { MAX_WORKERS = 1024, MAX_SAVED_PICKS = 20 };

/* The fast impl's cost, drawn log-uniformly for each run. */
typedef struct {
    uint64_t least, most;
    bool in_iterations; /* else in nanoseconds */
} work_range;

typedef struct {
    uint64_t workers, runs; /* the runs of all workers together */
    double ratio;
    work_range work;
    uint64_t seed, timeout_ns;
    uint64_t deadline_ns; /* on monotonic_ns(), when to stop with the runs so far; 0: never */
    load_mix load;
    const char *clock; /* "events", "wall" or NULL */
    bool host_impl, no_evidence;
    const char *trace_path; /* NULL: live */
    trace recorded;
    const char *save_folder; /* NULL: the temporary one */
    json_t *kept;            /* if set, gets the evidence of the first runs and wrong picks */
} stress_settings;

#define USUAL_STRESS                                                                               \
    .runs = 1000, .ratio = 10, .work = {50000, 50000, false}, .seed = 1,                           \
    .timeout_ns = 30 * SECOND_NS
enum { USUAL_WORKERS = 4 };

typedef enum { POLICY_KPICK, POLICY_MODEL, POLICY_COUNT } policy_index;

typedef struct {
    float ratio; /* the slow impl's time over the fast one's, as the policy saw them; 0: unknown */
    uint16_t trials;
    bool wrong;
} policy_result;

typedef struct {
    policy_result policies[POLICY_COUNT];
    uint16_t checked_trials, stalled_trials; /* kpick's, that had stall evidence */
    kpick_verdict verdict; /* set last, since a worker can be killed at any point */
} stress_result;

/* One device's test, which all of its workers share. */
typedef struct {
    const stress_settings *settings;
    const probed_device *device;
    spin_cost cost; /* zeros unless calibrated */
    char clock[32]; /* as the decisions name it, or "" */
    _Atomic uint64_t ready_workers, taken_runs, finished_runs, wrong_picks;
    stress_result results[]; /* by run */
} stress_board;

/* ---- rig.c: a worker's fast and slow impl, on the CPU, a GPU or a trace ---- */

void rig_open(const stress_board *board);
void rig_close(void);

/* Sizes both impls, before each policy's turn. `start`, from 0 up to 1, is a place in a trace. */
void rig_prepare(uint64_t run, double work, double start);

/* In a fresh context. The slow impl comes first in even runs. */
kpick_op *rig_make_op(uint64_t run, uint64_t seed, kpick_context **context);
void rig_wait(void);

/* For the one-timed-call model. */
void rig_run_and_wait(size_t impl);
uint64_t rig_now_ns(void *unused);

/* ---- run.c ---- */

/* A worker's job, given a pointer to the board's address. Sends the evidence to keep. */
void take_runs(void *board);

/* ---- supervise.c ---- */

/* Runs the test, saves its wrong picks, and gives its report. No process is left. */
json_t *stress_device(const stress_settings *settings, const probed_device *device);

/* ---- report.c ---- */

json_t *stress_settings_json(const stress_settings *settings);

/* An evidence file's further fields. Takes the reports. */
json_t *stress_fields_json(const stress_settings *settings, json_t *reports);

/* Reorders the results. `failure` says why the test ended early, or is "". */
json_t *stress_report(stress_board *board, const char *failure, uint64_t elapsed_ns, json_t *saved);
void stress_report_print(const stress_settings *settings, const json_t *report);

/* ---- confidence.c ---- */

/* The exact (Clopper-Pearson) one-sided 95% bound: the rate at which this many events or fewer
 * would be seen 5% of the time. */
double rate_upper_bound_95(uint64_t events, uint64_t tries);

#endif
