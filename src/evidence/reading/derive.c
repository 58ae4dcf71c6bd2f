#include "evidence/reading/derive.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "evidence/format.h"
#include "race/retell.h"

__attribute__((format(printf, 2, 3))) static derivation conclude(replay_result result,
                                                                 const char *format, ...)
{
    derivation out = {result, ""};
    va_list values;
    va_start(values, format);
    vsnprintf(out.why, sizeof out.why, format, values);
    va_end(values);
    return out;
}

static const char *name_of(const evidence_decision *decision, uint32_t entrant)
{
    return entrant == RACE_NOBODY ? "nobody"
                                  : decision->impls[decision->race->entrants[entrant].impl].name;
}

/* Another compiler or CPU may fuse a multiply with an add. */
static bool is_same_time(double a_ns, double b_ns)
{
    return fabs(a_ns - b_ns) <= 1e-9 * fmax(a_ns, b_ns);
}

/* Dispatch adds three rules to a race's: an impl that waits for its check keeps a verdict
 * provisional, none below the floor is clear, and an impl with no rival left is clear. */
static kpick_verdict verdict_for(const evidence_decision *decision, race_verdict raced)
{
    if (decision->source == KPICK_SOURCE_ONLY_CANDIDATE)
        return KPICK_CLEAR;
    if (decision->race->is_below_floor && decision->verdict != KPICK_CLEAR)
        return decision->verdict;
    return raced == RACE_PROVISIONAL || decision->race->had_unchecked ? KPICK_PROVISIONAL
           : raced == RACE_TIE                                        ? KPICK_TIE
                                                                      : KPICK_CLEAR;
}

/* A file gives an estimate up to three times. This is the first that is not `true_ns`, if any. */
static double stated_estimate_ns(const evidence_decision *decision, const evidence_entrant *entrant,
                                 double true_ns)
{
    if (!is_same_time(entrant->estimate_ns, true_ns) || decision->source != KPICK_SOURCE_RACED ||
        decision->race->had_unchecked)
        return entrant->estimate_ns;
    if (entrant->impl == decision->winner && !is_same_time(decision->estimate_ns, true_ns))
        return decision->estimate_ns;
    /* In any other state, the impl may be racing again, or have failed since. */
    const kpick_impl_evidence *listed = &decision->impls[entrant->impl];
    bool is_of_this_race = listed->state == KPICK_STATE_SLOWER || listed->state == KPICK_STATE_TIED;
    return is_of_this_race ? listed->estimate_ns : true_ns;
}

/* The estimate with which a rival counts in the margin: 0 if it does not, and NaN if a new race has
 * replaced the only record of it. One that sat the race out has that of its few runs. */
static double rival_estimate_ns(const evidence_decision *decision, uint32_t rival)
{
    const kpick_impl_evidence *listed = &decision->impls[rival];
    if (listed->state == KPICK_STATE_FAILED || listed->state == KPICK_STATE_REJECTED)
        return 0;
    for (uint32_t i = 0; i < decision->race->rules.entrants; i++)
        if (decision->race->entrants[i].impl == rival && listed->state != KPICK_STATE_UNTRIED)
            return decision->race->entrants[i].estimate_ns;
    bool races_again = listed->state == KPICK_STATE_RACING || listed->state == KPICK_STATE_DECLINED;
    return races_again ? (double)NAN : listed->estimate_ns;
}

/* After the entrants' estimates were found to be true. */
static bool margin_holds(const evidence_decision *decision, double winner_ns, double *margin)
{
    double runner_up_ns = 0;
    bool may_be_lower = false;
    for (uint32_t i = 0; i < decision->impl_count; i++) {
        double estimate_ns = i == decision->winner ? 0 : rival_estimate_ns(decision, i);
        may_be_lower |= isnan(estimate_ns) != 0;
        if (estimate_ns > 0 && (runner_up_ns == 0 || estimate_ns < runner_up_ns))
            runner_up_ns = estimate_ns;
    }
    *margin = winner_ns > 0 ? runner_up_ns / winner_ns : 0;
    return is_same_time(*margin, decision->margin) ||
           (may_be_lower && (*margin == 0 || decision->margin < *margin));
}

static derivation compare_outcomes(const evidence_decision *decision, const race *contest)
{
    const evidence_race *told = decision->race;
    race_verdict verdict = race_verdict_of(contest);
    uint32_t leader = race_leader(contest);
    if (verdict == RACE_UNDECIDED)
        return conclude(REPLAY_DIFFERENT, "these samples do not end the race; \"%.255s\" leads",
                        name_of(decision, leader));
    if (leader == RACE_NOBODY || told->entrants[leader].impl != decision->winner)
        return conclude(REPLAY_DIFFERENT,
                        "these samples make \"%.255s\" the winner, not \"%.255s\"",
                        name_of(decision, leader), decision->impls[decision->winner].name);
    if (verdict != told->verdict || verdict_for(decision, verdict) != decision->verdict)
        return conclude(REPLAY_DIFFERENT, "these samples give the verdict \"%s\", not \"%s\"",
                        race_verdict_words[verdict],
                        verdict != told->verdict ? race_verdict_words[told->verdict]
                                                 : kpick_verdict_name(decision->verdict));
    for (uint32_t i = 0; i < told->rules.entrants; i++) {
        entrant_report now = race_report(contest, i);
        const evidence_entrant *then = &told->entrants[i];
        double stated_ns = stated_estimate_ns(decision, then, now.estimate_ns);
        if (now.state != then->state || !is_same_time(now.estimate_ns, stated_ns))
            return conclude(REPLAY_DIFFERENT,
                            "these samples leave \"%.255s\" %s at %.9g ns, not %s at %.9g ns",
                            name_of(decision, i), entrant_state_words[now.state], now.estimate_ns,
                            entrant_state_words[then->state], stated_ns);
    }
    double margin;
    if (!margin_holds(decision, race_report(contest, leader).estimate_ns, &margin))
        return conclude(REPLAY_DIFFERENT, "these samples give the margin %.9g, not %.9g", margin,
                        decision->margin);
    if (rows_digest(told->rows, told->row_count) != told->digest)
        return conclude(REPLAY_DIFFERENT,
                        "the samples were changed after the race, though the outcome is the same");
    return (derivation){REPLAY_SAME, ""};
}

static derivation run_again(const evidence_decision *decision, race *contest)
{
    const evidence_race *told = decision->race;
    uint32_t fitted = 0;
    switch (race_retell(contest, told->rows, told->row_count, &fitted)) {
    case RETOLD_ALL:
        return compare_outcomes(decision, contest);
    case RETOLD_PAST_VERDICT:
        return conclude(REPLAY_DIFFERENT, "the race ends after row %u of %u, won by \"%.255s\"",
                        fitted, told->row_count, name_of(decision, race_leader(contest)));
    case RETOLD_OTHER_TRIAL:
        return conclude(REPLAY_DIFFERENT, "at row %u of %u the race would not have run \"%.255s\"",
                        fitted + 1, told->row_count, name_of(decision, told->rows[fitted].entrant));
    default:
        return conclude(REPLAY_NO_MEMORY, "there is not enough memory");
    }
}

/* The only candidate, which also won the race that its rivals dropped out of. */
static bool raced_as_only_candidate(const evidence_decision *decision)
{
    const evidence_race *told = decision->race;
    for (uint32_t i = 0; i < told->rules.entrants; i++)
        if (told->entrants[i].state == ENTRANT_WINNER && told->entrants[i].impl == decision->winner)
            return decision->source == KPICK_SOURCE_ONLY_CANDIDATE;
    return false;
}

derivation derive_decision(const evidence_decision *decision)
{
    const evidence_race *told = decision->race;
    if (decision->source == KPICK_SOURCE_PREDICTED)
        return conclude(REPLAY_NO_RACE, "a prediction has nothing to replay");
    if (decision->winner == EVIDENCE_NO_IMPL)
        return conclude(REPLAY_NO_RACE, "undecided");
    if (!told && decision->source == KPICK_SOURCE_RACED)
        return conclude(REPLAY_DIFFERENT, "it is said to be raced, but its race is missing");
    if (!told || (decision->source != KPICK_SOURCE_RACED && !raced_as_only_candidate(decision)))
        return conclude(REPLAY_NO_RACE, "%s", kpick_source_name(decision->source));
    if (!told->is_complete)
        return conclude(REPLAY_DIFFERENT, "part of its race was lost for lack of memory");
    race *contest = race_create(&told->rules);
    derivation out = contest ? run_again(decision, contest)
                             : conclude(REPLAY_NO_MEMORY, "there is not enough memory");
    race_destroy(contest);
    return out;
}
