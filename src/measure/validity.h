/* From samples and conditions to figures and plain warnings. Pure: no clock, file or device. */
#ifndef KPICK_MEASURE_VALIDITY_H
#define KPICK_MEASURE_VALIDITY_H

#include "measure/ceiling.h"
#include "measure/conditions.h"
#include "race/race.h"

enum { MAX_WARNINGS = 12, MAX_WARNING_TEXT = 200 };

/* It points into itself, so it must not be copied. */
typedef struct {
    kpick_validity validity;
    kpick_warning warnings[MAX_WARNINGS];
    size_t warning_count;
    char texts[MAX_WARNINGS][MAX_WARNING_TEXT];
    char governor[MAX_GOVERNOR];
    char gpu_throttle[48];
} assessment;

/* Leaves unknown all that the conditions, which may be NULL, do not give. Then add what is known,
 * by these functions or by setting `validity`, and last of all warn. */
void assessment_start(assessment *out, const race_conditions *conditions);

/* `winner` is an entrant, or RACE_NOBODY. */
void assessment_add_samples(assessment *out, const race_entry *history, uint32_t count,
                            uint32_t winner);

/* Of one call. Either amount may be 0, for unknown. */
void assessment_add_work(assessment *out, double flops, double bytes, double time_ns,
                         work_ceiling ceiling);

/* The warnings that suit any timing. */
void assessment_warn(assessment *out);

/* `whose` starts the warning, as "the winner's" does. Either time may be unknown. */
void assessment_warn_of_first_call(assessment *out, const char *whose, double first_ns,
                                   double steady_ns);

/* Those about a winner. */
void assessment_warn_of_decision(assessment *out, const kpick_decision *made);

#endif
