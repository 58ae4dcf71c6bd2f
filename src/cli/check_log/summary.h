/* Counts results and prints them, for `kpick check` and `kpick verify` alike. */
#ifndef KPICK_CLI_CHECK_LOG_SUMMARY_H
#define KPICK_CLI_CHECK_LOG_SUMMARY_H

#include "cli/check_log/log.h"

/* Starts zeroed. */
typedef struct {
    uint64_t counts[CASE_STATUSES];
    uint64_t flaky, left_on_cpu; /* among the passes */
    uint64_t impls_passed;
    json_t *notable; /* failed, flaky and excluded results, each with its case's fields, as text */
} check_summary;

void summary_add(check_summary *summary, const json_t *listed, json_t *result);
uint64_t summary_failures(const check_summary *summary);

/* Why these results are no pass, or NULL. One shard of several need not have executed anything. */
const char *summary_objection(const check_summary *summary, bool is_whole_run);

/* Also frees it. `objection` is NULL for a pass. */
void summary_finish(check_summary *summary, const char *objection, bool as_json);

/* The op and shape of an inventory's case. */
case_key case_name(const json_t *listed);

#endif
