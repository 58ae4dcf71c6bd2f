#include "dispatch/challenge.h"

#include "dispatch/shape.h"

/* Each entrant's first trial is a warmup to the race, so the challenger's serves as its probe. */
bool challenge_next_run(const call *work, lineup *field, assignment *task)
{
    const shape_record *record = field->entrants[0]->record;
    race_trial trial;
    if (field->block.answered == field->block.runs && race_next(field->race, &trial) == RACE_RUN) {
        const candidate *runner = field->entrants[trial.entrant];
        memset(&field->block, 0, sizeof field->block);
        field->block.trial = trial;
        field->block.runs = trial.number > 0 ? audit_block_runs(&record->challenger->audited)
                            : runner != record->challenger
                                ? 1
                                : audit_probe_runs(&record->audited, &runner->audited);
    }
    if (field->block.started == field->block.runs)
        return false;
    *task = trial_assign(work, field->entrants[field->block.trial.entrant]);
    task->purpose = FOR_RACE;
    task->field = field;
    task->trial = field->block.trial;
    task->is_challenge = true;
    task->run = field->block.started++;
    field->trials_out++;
    return true;
}

static void add_to_block(lineup *field, const assignment *task, sample taken)
{
    sample *sum = &field->block.sum;
    audit_tally *made = &field->tallies[task->trial.entrant];
    if (made->runs++ == 0 || sample_cost(taken) < made->least_ns)
        made->least_ns = sample_cost(taken);
    made->total_ns += sample_cost(taken);
    field->lacks_evidence |= taken.quality == SAMPLE_UNCHECKED;
    if (task->run < AUDIT_WARM_RUNS && task->trial.number > 0)
        return;
    /* One run with no evidence leaves the mean with none. */
    bool is_unchecked =
        taken.quality == SAMPLE_UNCHECKED || (sum->runs && sum->quality == SAMPLE_UNCHECKED);
    sum->quality = is_unchecked                     ? SAMPLE_UNCHECKED
                   : sum->quality == SAMPLE_STALLED ? SAMPLE_STALLED
                                                    : taken.quality;
    sum->elapsed_ns += taken.elapsed_ns;
    sum->stalled_ns += taken.stalled_ns;
    sum->runs++;
}

/* So that near ties never flip, it must be shown faster, and by a margin. A case that rests on
 * the winner's slow calls, which with no evidence could be stalls, needs a wide one. */
static bool has_won(const lineup *field, uint32_t challenger)
{
    bool is_doubtful = field->lacks_evidence && field->tallies[challenger].least_ns >
                                                    field->tallies[1 - challenger].least_ns;
    return race_verdict_of(field->race) == RACE_CLEAR && race_leader(field->race) == challenger &&
           (is_doubtful ? 2 : 1.05) * race_report(field->race, challenger).estimate_ns <
               race_report(field->race, 1 - challenger).estimate_ns;
}

bool challenge_take_run(const assignment *task, const trial_outcome *outcome, sample taken,
                        double slack_ns)
{
    lineup *field = task->field;
    shape_record *record = task->runner->record;
    uint32_t challenger = field->entrants[0] == record->challenger ? 0 : 1;
    bool is_challengers = task->trial.entrant == challenger;
    field->trials_out--;
    if (outcome->result.measured && sample_is_possible(taken))
        add_to_block(field, task, taken);
    if (++field->block.answered < field->block.runs)
        return false;

    sample sum = field->block.sum;
    if (sum.runs > 0)
        race_record(field->race, task->trial, sample_scaled(sum, 1.0 / sum.runs));
    else
        race_void(field->race, task->trial);
    double probed_ns =
        audit_probed_ns(&record->challenger->audited, field->tallies[challenger].least_ns);
    bool is_probe = is_challengers && task->trial.number == 0;
    if (has_won(field, challenger))
        return true;
    if (is_probe ? !(probed_ns > 0 && audit_is_promising(&record->audited, probed_ns, slack_ns))
                 : race_verdict_of(field->race) != RACE_UNDECIDED) {
        entrant_report made = {
            .estimate_ns = is_probe ? probed_ns : race_report(field->race, challenger).estimate_ns};
        shape_apply(record, (shape_event){EVENT_SURVIVED, .report = made});
    }
    return false;
}
