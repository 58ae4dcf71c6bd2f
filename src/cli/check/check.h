/* What the parts of `kpick check` share. */
#ifndef KPICK_CLI_CHECK_H
#define KPICK_CLI_CHECK_H

#include "cli/base/workshop.h"
#include "cli/check_log/log.h"

enum { ARCH_SLOTS = KPICK_ARCH_HIP + 1 };

/* For loading the plugin, opening the device and creating the ops. */
#define START_TIMEOUT_NS (120 * SECOND_NS)

typedef struct {
    const char *plugin; /* NULL: the bundled matrix */
    const char *arch;   /* NULL: all that are present */
    json_t *ops, *cost_logs;
    json_t *exclusions; /* {arch, op, shape (or none), reason} */
    bool is_serial[ARCH_SLOTS];
    uint64_t shard, shards, jobs, reruns, timeout_ns;
    uint64_t threads; /* 0: as the environment says */
    const char *log, *junit;
} check_request;

typedef struct {
    check_request request;
    json_t *devices; /* each arch's name for its own */
    json_t *build;   /* each file's digest */
    json_t *cases;   /* the whole inventory */
    json_t *results;
    FILE *log; /* may be NULL */
    check_summary summary;
} check_run;

/* Finds the devices, the build and the cases. */
void inventory_take(check_run *run);

/* Gives each case its cost, estimated or measured, and then its owner. */
void costs_assign_owners(const check_run *run);

/* Hands the shard's cases to workers, costliest first, and writes the log as they end. */
void pool_run(check_run *whole);

/* Complains and gives false on failure. */
bool junit_write(const check_run *run);

/* ---- worker.c ---- */

/* The same suite twice: on the device under test, and on the CPU for its references. */
typedef struct {
    workshop tested, trusted;
    uint32_t threaded; /* threads of the bundled threaded impls; 0: there are none */
    bool lacks_openmp; /* which is why there are none */
} suite_pair;

suite_pair suites_open(const check_request *asked, const char *device);

typedef struct {
    case_status status;
    uint32_t impls_passed, impls_unsupported;
    uint32_t impls_declined; /* of the unsupported, those that ran */
    uint64_t elapsed_ns;
    char impl[KPICK_MAX_NAME + 1]; /* the first to blame, or "" */
    char error[TEXT_BYTES];
    bool spoils_worker; /* the device is in doubt */
} case_result;

/* Adds to the error. `culprit` is NULL outside any impl. */
void result_blame(case_result *result, case_status status, const char *culprit, const char *cause);

typedef struct {
    const check_run *run;
    const char *device;
    case_result result;
} check_job;

/* Checks the cases whose numbers its parent sends. */
void check_in_worker(void *job);

#endif
