/* Between rounds: who leads, who runs again, and at the end the verdict. Every rival is judged
 * afresh each time, so one that was set aside returns if the leader turns out slower. */
#include "race/state.h"

enum {
    TRIALS_ALONE = 4,
    ROUNDS_TO_SHARE = 32,      /* the field narrows so that the budget lasts this many more */
    IMPOSSIBLE_TO_GIVE_UP = 16 /* measurements, when they are most of an entrant's */
};

static void summarise(race *contest)
{
    double backward_share = 0;
    for (uint32_t i = 0; i < contest->rules.entrants; i++) {
        const entrant *who = &contest->entrants[i];
        if (who->report.impossible > backward_share * who->runs)
            backward_share = (double)who->report.impossible / who->runs;
    }
    contest->doubts.backward_share = backward_share;
    for (uint32_t i = 0; i < contest->rules.entrants; i++) {
        entrant *who = &contest->entrants[i];
        if (who->changed || backward_share > 0)
            who->summary = tally_summary(&who->samples, contest->doubts);
        who->changed = false;
    }
}

static void choose_leader(race *contest)
{
    const entrant *all = contest->entrants;
    uint32_t leader = contest->leader;
    if (leader != RACE_NOBODY && !is_racing(&all[leader]))
        leader = RACE_NOBODY;
    for (uint32_t i = 0; i < contest->rules.entrants; i++) {
        if (i == leader || !is_racing(&all[i]))
            continue;
        if (leader == RACE_NOBODY || judge_prefers(&all[i].summary, &all[leader].summary))
            leader = i;
    }
    contest->leader = leader;
}

static bool cannot_be_measured(const entrant *who)
{
    return who->report.impossible >= IMPOSSIBLE_TO_GIVE_UP &&
           who->report.impossible > who->report.samples;
}

/* Adds a rival to the field, which holds the `room` most promising in order. */
static void offer_place(race *contest, uint32_t rival, uint32_t room)
{
    const entrant *all = contest->entrants;
    uint32_t *field = contest->field;
    uint32_t at = contest->field_size;
    if (room < contest->rules.entrants - 1) {
        for (; at > 0 && all[field[at - 1]].summary.estimate > all[rival].summary.estimate; at--)
            field[at] = field[at - 1];
    }
    field[at] = rival;
    if (contest->field_size < room)
        contest->field_size++;
}

static uint32_t room_for_rivals(const race *contest)
{
    if (contest->rules.active_trials || contest->rounds < contest->runs_before_leaving)
        return contest->rules.entrants;
    uint32_t room = (contest->rules.max_trials - contest->issued) / ROUNDS_TO_SHARE;
    return room > 1 ? room : 1;
}

/* Many GPUs state half a microsecond, and count in steps of 1,024 ns. */
static double step_for_ties(const race *contest)
{
    double stated_ns = contest->rules.resolution_ns, seen_ns = (double)contest->steps.divisor_ns;
    if (!contest->rules.ties_within_resolution)
        return 0;
    return seen_ns > stated_ns && seen_ns < 4 * stated_ns ? seen_ns : stated_ns;
}

void race_review(race *contest, bool is_last)
{
    contest->reviews++;
    contest->field_size = 0;
    contest->position = 0;
    summarise(contest);
    choose_leader(contest);
    if (contest->leader == RACE_NOBODY)
        return;

    const entrant *leader = &contest->entrants[contest->leader];
    bool exact = contest->rules.active_trials > 0;
    bool leader_runs = contest->rules.entrants == 1 && leader->report.trials < TRIALS_ALONE;
    uint32_t room = room_for_rivals(contest);
    for (uint32_t i = 0; i < contest->rules.entrants; i++) {
        entrant *rival = &contest->entrants[i];
        if (rival == leader || !is_racing(rival))
            continue;
        judge_terms terms = {
            .resolution_ns = contest->rules.resolution_ns,
            .exact_counts = exact,
            .is_last = is_last,
            .may_tie = !contest->steps.seen,
            .step_ns = step_for_ties(contest),
            .may_leave = exact || rival->runs >= contest->runs_before_leaving,
        };
        rival->standing = judge_rival(&leader->summary, &rival->summary, terms);
        bool runs = exact || (rival->standing == RIVAL_OPEN && !cannot_be_measured(rival));
        if (runs)
            offer_place(contest, i, room);
        leader_runs |= runs || rival->standing == RIVAL_WAITING;
    }
    if (leader_runs)
        contest->field[contest->field_size++] = contest->leader;
}

void race_conclude(race *contest)
{
    contest->verdict = contest->leader == RACE_NOBODY ? RACE_PROVISIONAL : RACE_CLEAR;
    for (uint32_t i = 0; i < contest->rules.entrants; i++) {
        entrant *who = &contest->entrants[i];
        /* It may be the fastest, for arguments that have yet to come. */
        if (who->report.state == ENTRANT_DECLINED)
            contest->verdict = RACE_PROVISIONAL;
        if (!is_racing(who))
            continue;
        if (i == contest->leader) {
            who->report.state = ENTRANT_WINNER;
        } else if (who->standing == RIVAL_SLOWER) {
            who->report.state = ENTRANT_SLOWER;
        } else if (who->standing == RIVAL_TIED) {
            who->report.state = ENTRANT_TIED;
            if (contest->verdict == RACE_CLEAR)
                contest->verdict = RACE_TIE;
        } else {
            who->report.state = ENTRANT_UNRESOLVED;
            contest->verdict = RACE_PROVISIONAL;
        }
    }

    uint32_t incumbent = contest->rules.incumbent;
    if (incumbent != RACE_NOBODY && contest->entrants[incumbent].report.state == ENTRANT_TIED &&
        !(contest->rules.ties_within_resolution &&
          judge_is_behind(&contest->entrants[contest->leader].summary,
                          &contest->entrants[incumbent].summary))) {
        contest->entrants[contest->leader].report.state = ENTRANT_TIED;
        contest->entrants[incumbent].report.state = ENTRANT_WINNER;
        contest->leader = incumbent;
    }
}
