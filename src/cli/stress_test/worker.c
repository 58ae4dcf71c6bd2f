#include "cli/stress_test/worker.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/stress_test/evidence.h"
#include "support/error.h"

/* No run may have the machine to itself. */
static void wait_for_the_others(const worker_job *job)
{
    atomic_fetch_add(&job->board->ready_workers, 1);
    while (atomic_load(&job->board->ready_workers) < job->settings->workers) {
        atomic_fetch_add(&job->slot->heartbeat, 1);
        sleep_ns(MILLISECOND_NS + job->settings->workers * MILLISECOND_NS / 10);
    }
}

static kpick_status keep_samples(const worker_job *job, const stress_draw *draw,
                                 const kpick_decision *decision, bool wrong)
{
    uint64_t place = wrong ? atomic_fetch_add(&job->board->wrong_picks, 1) : UINT64_MAX;
    if (place < MAX_SAVED_PICKS) {
        const wrong_pick pick = {job->settings, job->arch, draw, decision};
        wrong_pick_save(&pick, &job->board->saved[place]);
        atomic_store(&job->board->is_saved[place], true);
    }
    FILE *spool = job->settings->spool;
    if (!spool || (draw->number >= EVIDENCE_FIRST_RUNS && place >= EVIDENCE_WRONG_PICKS))
        return KPICK_OK;
    return spool_add(spool, job->arch, draw->number, run_evidence_json(draw, decision, wrong));
}

static void post_result(stress_board *board, uint64_t number, stress_result result)
{
    kpick_verdict verdict = result.verdict;
    result.verdict = KPICK_UNDECIDED;
    board->results[number] = result;
    atomic_signal_fence(memory_order_seq_cst);
    board->results[number].verdict = verdict;
    atomic_fetch_add(&board->finished_runs, 1);
}

static kpick_status take_runs(const worker_job *job, const open_rig *opened)
{
    for (;;) {
        uint64_t number = atomic_fetch_add(&job->board->taken_runs, 1);
        if (number >= job->settings->runs)
            return KPICK_OK;
        const stress_draw draw = draw_run(job->settings, number);
        stress_result result;
        kpick_decision *decision = NULL;
        kpick_status status = do_run(opened, &draw, &result, &decision);
        if (status == KPICK_OK && !job->slot->clock[0])
            snprintf(job->slot->clock, sizeof job->slot->clock, "%s", decision->clock);
        if (status == KPICK_OK)
            status = keep_samples(job, &draw, decision, result.policies[POLICY_KPICK].wrong);
        kpick_decision_destroy(decision);
        if (status != KPICK_OK)
            return status;
        post_result(job->board, number, result);
    }
}

int worker_main(void *argument)
{
    const worker_job *job = argument;
    void *state = calloc(1, job->rig->state_size);
    kpick_status status = state ? job->rig->open(state, job->settings, job->slot->device)
                                : error_no_memory("setting up");
    if (status == KPICK_OK) {
        wait_for_the_others(job);
        status = take_runs(job, &(open_rig){job->rig, state, &job->slot->heartbeat});
    }
    if (status != KPICK_OK)
        snprintf(job->slot->failure, sizeof job->slot->failure, "%s", kpick_last_error());
    atomic_store(&job->slot->finished, status == KPICK_OK);
    if (state && job->rig->close)
        job->rig->close(state);
    free(state);
    return status != KPICK_OK;
}
