/* What a stress test is asked to do. */
#ifndef KPICK_CLI_STRESS_SETTINGS_H
#define KPICK_CLI_STRESS_SETTINGS_H

#include "cli/load/load.h"
#include "simulate/trace.h"

/* The fast impl's cost, drawn log-uniformly for each run. */
typedef struct {
    uint64_t least, most;
    bool in_iterations; /* else in nanoseconds */
} work_range;

typedef struct {
    const char *arch;
    uint64_t workers;
    uint64_t runs; /* of all workers together */
    double ratio;
    work_range work;
    uint64_t seed;
    load_mix load;
    uint64_t timeout_ns;
    bool no_evidence;
    const char *trace_path; /* NULL: live */
    trace recorded;         /* read from trace_path */
    const char *save_folder;
    bool json;
} stress_settings;

/* Those that shape the races, for reports and saved picks. */
json_t *stress_settings_json(const stress_settings *settings);

#endif
