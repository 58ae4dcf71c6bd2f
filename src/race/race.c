/* Hands out trials in rounds, takes their samples, and ends the race within its budget. */
#include "race/race.h"

#include <stdlib.h>

#include "race/state.h"
#include "support/random.h"

enum {
    DECLINES_TO_LEAVE = 16,
    RUNS_BEFORE_BUDGET = 10, /* enough to find the clear losers */
    MAX_TRIALS_OUT = 2,      /* per entrant, so that a slow one is not queued many times unjudged */
};

static uint32_t default_max_trials(uint32_t entrants)
{
    if (entrants <= 4)
        return entrants * 300 - 200;
    return entrants <= 256 ? 1000 + entrants * 23 / 4 : 10 * entrants;
}

/* Past the early runs, and a little more where the field is small enough to afford it. */
static uint32_t runs_before_leaving(const race *contest, bool checked)
{
    uint32_t entrants = contest->rules.entrants;
    return EARLY_RUNS + (checked || entrants > 64 ? 1 : entrants > 16 ? 2 : 4);
}

static void swap(uint32_t *field, uint32_t a, uint32_t b)
{
    uint32_t held = field[a];
    field[a] = field[b];
    field[b] = held;
}

/* Every other round moves each entrant out of the place that it had. With independent shuffles, a
 * stall that recurs at one place in the round would now and then hit one entrant every time. */
static void shuffle_field(race *contest)
{
    uint32_t must_move = contest->rounds % 2;
    for (uint32_t size = contest->field_size; size > 1; size--)
        swap(contest->field, size - 1, random_below(&contest->random, size - must_move));
}

race *race_create(const race_rules *rules)
{
    size_t entrants = rules->entrants;
    race *contest = calloc(1, sizeof *contest + entrants * (sizeof(entrant) + sizeof(uint32_t)));
    if (!contest)
        return NULL;
    contest->rules = *rules;
    if (!rules->max_trials)
        contest->rules.max_trials = default_max_trials(rules->entrants);
    contest->leader = rules->fallback;
    contest->random = rules->seed;
    contest->runs_before_leaving = runs_before_leaving(contest, false);
    contest->field = (uint32_t *)(void *)(contest->entrants + entrants);
    for (uint32_t i = 0; i < entrants; i++)
        contest->field[contest->field_size++] = i;
    shuffle_field(contest);
    for (uint32_t at = 0; rules->fallback_runs_first && at < entrants; at++)
        if (contest->field[at] == rules->fallback)
            swap(contest->field, 0, at);
    if (entrants == 1 && !rules->times_a_lone_entrant)
        race_conclude(contest);
    return contest;
}

void race_destroy(race *contest)
{
    if (!contest)
        return;
    for (uint32_t i = 0; i < contest->rules.entrants; i++)
        tally_free(&contest->entrants[i].samples);
    free(contest->history);
    free(contest);
}

void race_set_surcharge(race *contest, uint32_t entrant_index, double surcharge_ns)
{
    if (surcharge_ns != contest->entrants[entrant_index].surcharge_ns &&
        contest->verdict == RACE_UNDECIDED)
        history_add(contest, (race_entry){.taken.elapsed_ns = surcharge_ns,
                                          .news = TOLD_SURCHARGE,
                                          .entrant = entrant_index & RACE_MAX_ENTRANT});
    contest->entrants[entrant_index].surcharge_ns = surcharge_ns;
}

/* Trials that were discarded, say, leave exact counts with nothing to choose by. */
static bool has_lost_an_entrant(const race *contest)
{
    for (const entrant *who = contest->entrants; who < contest->entrants + contest->rules.entrants;
         who++)
        if (is_racing(who) && who->out == 0 && who->report.samples == 0 &&
            who->runs + who->report.declines < who->report.trials)
            return true;
    return false;
}

static bool is_out_of_trials(const race *contest)
{
    const race_rules *rules = &contest->rules;
    if (rules->active_trials) {
        uint32_t rounds = rules->warmup_trials + rules->active_trials;
        return contest->position == contest->field_size && contest->rounds + 1 >= rounds &&
               (contest->rounds + 1 >= rounds + RACE_SPARE_ROUNDS || !has_lost_an_entrant(contest));
    }
    if (contest->issued >= rules->max_trials)
        return true;
    /* One spike may have used up the time, and a few more runs tell whether it recurs. */
    const summary *leader = &contest->entrants[contest->leader].summary;
    bool may_be_spiky = leader->uneven && leader->count < SAMPLES_TO_TRUST_MEANS;
    return rules->budget_ns > 0 && contest->spent_ns >= rules->budget_ns && !may_be_spiky;
}

/* A review keeps the order of a field that did not change, which shuffle_field relies on. */
static void review_keeping_order(race *contest)
{
    enum { SMALL_FIELD = 16 };
    uint32_t before[SMALL_FIELD];
    uint32_t size = contest->field_size <= SMALL_FIELD ? contest->field_size : 0;
    for (uint32_t i = 0; i < size; i++)
        before[i] = contest->field[i];

    race_review(contest, false);

    uint32_t placed = 0;
    for (uint32_t i = 0; i < size; i++)
        for (uint32_t at = placed; at < contest->field_size; at++)
            if (contest->field[at] == before[i])
                swap(contest->field, placed++, at);
}

static void start_round(race *contest)
{
    contest->rounds++;
    contest->position = 0;
    /* Reviews thin out in a long race: each costs time, and is one more chance of a fluke. */
    if (contest->rounds >= contest->next_review_round) {
        contest->next_review_round = contest->rounds + 1 + contest->rounds / 16;
        review_keeping_order(contest);
    }
    if (contest->field_size == 0)
        race_conclude(contest);
    shuffle_field(contest);
}

/* Moves on to the next trial that can be handed out, or to the verdict. */
static void advance(race *contest, bool overlap_rounds)
{
    while (contest->verdict == RACE_UNDECIDED) {
        if (is_out_of_trials(contest)) {
            if (contest->out == 0) {
                race_review(contest, true);
                race_conclude(contest);
            }
            return;
        }
        if (contest->position < contest->field_size) {
            if (is_racing(&contest->entrants[contest->field[contest->position]]))
                return;
            contest->position++;
        } else if (contest->out == 0 || overlap_rounds) {
            start_round(contest);
        } else {
            return;
        }
    }
}

void race_go_on(race *contest)
{
    advance(contest, true);
}

static bool must_wait(const race *contest)
{
    return is_out_of_trials(contest) ||
           (!contest->rules.active_trials &&
            contest->entrants[contest->field[contest->position]].out >= MAX_TRIALS_OUT);
}

static race_step hand_out(race *contest, race_trial *trial)
{
    if (contest->verdict != RACE_UNDECIDED)
        return RACE_OVER;
    if (must_wait(contest))
        return RACE_WAIT;

    uint32_t index = contest->field[contest->position];
    entrant *who = &contest->entrants[index];
    if (!history_reserve(contest) ||
        !tally_reserve(&who->samples, who->samples.rounds + who->out + 1))
        return RACE_NO_MEMORY;

    *trial =
        (race_trial){.entrant = index, .number = who->report.trials++, .round = contest->rounds};
    who->out++;
    contest->out++;
    contest->issued++;
    contest->position++;
    return RACE_RUN;
}

race_step race_next(race *contest, race_trial *trial)
{
    if (contest->verdict != RACE_UNDECIDED)
        return RACE_OVER;
    uint32_t rounds = contest->rounds;
    race_go_on(contest);
    race_step step = hand_out(contest, trial);
    if (step == RACE_OVER || (step != RACE_RUN && contest->rounds != rounds))
        history_add(contest, (race_entry){.news = TOLD_TO_GO_ON});
    return step;
}

static void take_back(race *contest, race_trial trial)
{
    contest->entrants[trial.entrant].out--;
    contest->out--;
    advance(contest, false);
}

void race_void(race *contest, race_trial trial)
{
    history_add_answer(contest, trial, (race_entry){.news = TOLD_VOID});
    take_back(contest, trial);
}

static void count_sample(race *contest, entrant *who, sample taken, uint32_t round)
{
    uint64_t interval_ns = (uint64_t)taken.elapsed_ns;
    steps_note(&contest->steps, interval_ns, who->samples.count ? who->latest_ns : interval_ns);
    who->latest_ns = interval_ns;
    double *shortest_ns = &contest->doubts.shortest_ns;
    if (taken.elapsed_ns > 0 && (*shortest_ns == 0 || taken.elapsed_ns < *shortest_ns))
        *shortest_ns = taken.elapsed_ns;

    taken.elapsed_ns += who->surcharge_ns;
    tally_add(&who->samples, taken, who->runs, round);
    who->changed = true;
    who->report.samples++;
    who->report.disturbed += taken.quality == SAMPLE_STALLED;
    if (who->samples.count == 1 && contest->rounds <= 1)
        contest->runs_before_leaving = runs_before_leaving(contest, who->samples.checked > 0);
    /* Charged at its best, so that stalls cannot use the budget up. */
    if (who->runs >= RUNS_BEFORE_BUDGET)
        contest->spent_ns += who->samples.costs[0] * taken.runs;
}

bool race_record(race *contest, race_trial trial, sample taken)
{
    entrant *who = &contest->entrants[trial.entrant];
    bool warmup =
        contest->rules.active_trials ? trial.number < contest->rules.warmup_trials : who->runs == 0;
    if (contest->verdict == RACE_UNDECIDED) {
        if (!sample_is_possible(taken)) {
            taken.quality = SAMPLE_IMPOSSIBLE;
            who->report.impossible++;
        } else if (!warmup) {
            count_sample(contest, who, taken, trial.round);
        }
        history_add_answer(contest, trial, (race_entry){taken, .warmup = warmup});
        who->runs++;
        who->declines_in_a_row = 0;
    }
    take_back(contest, trial);
    return warmup;
}

static void leave(race *contest, uint32_t index, entrant_state why)
{
    entrant *who = &contest->entrants[index];
    if (!is_racing(who))
        return;
    who->report.state = why;
    contest->next_review_round = 0;

    uint32_t left = 0, first = RACE_NOBODY;
    for (uint32_t i = contest->rules.entrants; i-- > 0;) {
        if (is_racing(&contest->entrants[i])) {
            left++;
            first = i;
        }
    }
    if (contest->leader == index)
        contest->leader = first;
    if (left <= 1) {
        race_review(contest, true);
        race_conclude(contest);
    }
}

void race_decline(race *contest, race_trial trial)
{
    entrant *who = &contest->entrants[trial.entrant];
    history_add_answer(contest, trial, (race_entry){.news = TOLD_DECLINE});
    who->report.declines++;
    uint32_t all_trials = contest->rules.warmup_trials + contest->rules.active_trials;
    bool declined_all = contest->rules.active_trials && who->report.declines == all_trials;
    if (++who->declines_in_a_row >= DECLINES_TO_LEAVE || declined_all)
        leave(contest, trial.entrant, ENTRANT_DECLINED);
    take_back(contest, trial);
}

void race_withdraw(race *contest, uint32_t entrant_index)
{
    if (!is_racing(&contest->entrants[entrant_index]))
        return;
    history_add(contest,
                (race_entry){.news = TOLD_WITHDRAWAL, .entrant = entrant_index & RACE_MAX_ENTRANT});
    leave(contest, entrant_index, ENTRANT_WITHDRAWN);
    advance(contest, false);
}

race_verdict race_verdict_of(const race *contest)
{
    return contest->verdict;
}

uint32_t race_leader(const race *contest)
{
    return contest->leader;
}

uint32_t race_reviews(const race *contest)
{
    return contest->reviews;
}

entrant_report race_report(const race *contest, uint32_t entrant_index)
{
    const entrant *who = &contest->entrants[entrant_index];
    entrant_report report = who->report;
    report.estimate_ns =
        (who->changed ? tally_summary(&who->samples, contest->doubts) : who->summary).estimate;
    return report;
}
