/* What a stress test is asked to do. */
#ifndef KPICK_CLI_STRESS_TEST_SETTINGS_H
#define KPICK_CLI_STRESS_TEST_SETTINGS_H

#include "cli/gpu/timing.h"
#include "cli/load/load.h"
#include "simulate/trace.h"

/* The fast impl's cost, drawn log-uniformly for each run. */
typedef struct {
    uint64_t least, most;
    bool in_iterations; /* else in nanoseconds */
} work_range;

typedef enum { STRESS_CLOCK_DEFAULT, STRESS_CLOCK_EVENTS, STRESS_CLOCK_WALL } stress_clock;

typedef struct {
    const char *arch;
    uint64_t workers;
    uint64_t runs; /* of all workers together */
    double ratio;
    work_range work;
    uint64_t seed;
    load_mix load;
    uint64_t timeout_ns;
    uint64_t deadline_ns; /* on monotonic_ns(), when to stop with the runs so far; 0: never */
    stress_clock clock;
    bool host_impl;
    bool no_evidence;
    const char *trace_path; /* NULL: live */
    trace recorded;         /* read from trace_path */
    const char *save_folder;
    const char *evidence_path; /* NULL: none is written */
    FILE *spool;               /* for that file */
    bool json;
    /* Found for each GPU, before its workers start. */
    const char *address;
    spin_cost cost;
} stress_settings;

stress_settings stress_default_settings(void);

/* NULL for the default. */
const char *stress_clock_name(stress_clock clock);

/* Those that shape the races, for reports and saved picks. */
json_t *stress_settings_json(const stress_settings *settings);

#endif
