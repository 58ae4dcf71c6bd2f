/* One kpick_tune, shared by its checks (tune_check.c) and its race (tune_race.c). */
#ifndef KPICK_DISPATCH_TUNING_H
#define KPICK_DISPATCH_TUNING_H

#include "dispatch/isolation.h"
#include "dispatch/lineup.h"
#include "dispatch/tune.h"

typedef struct tuning {
    shape_record *record;
    call work;
    tune_control *control;
    workbench bench;
    bool isolates;
    isolation apart;
    impl_set has_run;
    bool has_new_points; /* from a search, which have yet to race */
    bool is_racing;      /* and so holds back the calls' trials */
    lineup *field;
    unsigned fork_generation;
    kpick_status status;
} tuning;

/* Carries out one task, answers it, and reports any failure in *status. Returns false, having run
 * nothing, if the caller has asked to stop. Hold no lock. */
bool tuning_run(tuning *job, bench_request request, bench_reply *reply, kpick_status *status);

/* The same for a run that is no trial of a race. */
bool tuning_run_alone(tuning *job, bench_task task, candidate *runner, bench_reply *reply,
                      kpick_status *status);

/* Checks each candidate that is unchecked. Hold no lock. */
kpick_status tuning_check(tuning *job);
/* Runs one race, which may be stopped or overtaken before it has *decided. Needs the op's lock, and
 * releases it. */
kpick_status tuning_race(tuning *job, bool *decided);

/* Ends the race, if one is under way. Hold no lock. */
void tuning_end_race(tuning *job);

#endif
