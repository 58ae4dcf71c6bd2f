/* A stress test's evidence: workers append runs to a spool, and the command makes the file. */
#ifndef KPICK_CLI_STRESS_TEST_EVIDENCE_H
#define KPICK_CLI_STRESS_TEST_EVIDENCE_H

#include "cli/stress_test/rig.h"

/* For each arch, the file holds the first runs and the first wrong picks. */
enum { EVIDENCE_FIRST_RUNS = 100, EVIDENCE_WRONG_PICKS = 1000 };

/* A run's decision, as an evidence file holds it. NULL for lack of memory. */
json_t *run_evidence_json(const stress_draw *draw, const kpick_decision *decision, bool wrong);

/* The file's top-level "stress" field, in an object. Takes `archs`. */
json_t *stress_fields_json(const stress_settings *settings, json_t *archs);

/* Before any worker starts. You close *spool, if it was set. */
kpick_status spool_open(FILE **spool);

/* From any worker. Takes the run's evidence. */
kpick_status spool_add(FILE *spool, const char *arch, uint64_t run, json_t *evidence);

/* Once the workers have ended: writes settings->evidence_path. Takes `archs`. */
kpick_status spool_save(const stress_settings *settings, json_t *archs);

#endif
