/* The race by itself, fed what no host clock would give it. */
#include <math.h>

#include "race/race.h"
#include "support/random.h"
#include "support/testing.h"

static sample timed(double elapsed_ns)
{
    return (sample){.elapsed_ns = elapsed_ns, .runs = 1, .quality = SAMPLE_UNCHECKED};
}

TEST(impossible_samples_are_counted_and_never_win)
{
    const sample impossible[] = {
        timed(NAN),
        timed(-1),
        timed(INFINITY),
        {0, 0, 1, SAMPLE_IMPOSSIBLE},
        {100, 100, 1, SAMPLE_STALLED},
        {100, NAN, 1, SAMPLE_STALLED},
    };
    for (size_t i = 0; i < COUNT_OF(impossible); i++) {
        race *contest = race_create(&(race_rules){.entrants = 2, .incumbent = 0});
        race_trial trial;
        while (race_next(contest, &trial) == RACE_RUN)
            race_record(contest, trial, trial.entrant == 0 ? impossible[i] : timed(1e6));
        assert_int_equal(race_leader(contest), 1);
        assert_int_equal(race_verdict_of(contest), RACE_PROVISIONAL);
        assert_int_equal(race_report(contest, 0).impossible, race_report(contest, 0).trials);
        assert_int_equal(race_report(contest, 0).samples, 0);
        race_destroy(contest);
    }
}

TEST(each_round_holds_every_entrant_and_the_order_varies)
{
    enum { ENTRANTS = 5, ROUNDS = 60 };
    race *contest = race_create(&(race_rules){.entrants = ENTRANTS, .active_trials = ROUNDS});
    unsigned places_seen[ENTRANTS] = {0};
    race_trial trial;
    for (int round = 0; round < ROUNDS; round++) {
        unsigned ran = 0;
        for (int place = 0; place < ENTRANTS; place++) {
            assert_int_equal(race_next(contest, &trial), RACE_RUN);
            ran |= 1U << trial.entrant;
            places_seen[trial.entrant] |= 1U << place;
            race_record(contest, trial, timed(100 + trial.entrant));
        }
        assert_int_equal(ran, 0x1F);
    }
    assert_int_equal(race_next(contest, &trial), RACE_OVER);
    for (int i = 0; i < ENTRANTS; i++)
        assert_int_equal(places_seen[i], 0x1F);
    race_destroy(contest);
}

TEST(exact_counts_make_up_for_an_entrant_whose_only_trial_was_lost)
{
    race *contest = race_create(&(race_rules){.entrants = 2, .active_trials = 1});
    race_trial trial;
    while (race_next(contest, &trial) == RACE_RUN) {
        if (trial.entrant == 1 && trial.number == 0)
            race_void(contest, trial);
        else
            race_record(contest, trial, timed(trial.entrant ? 100 : 1000));
    }
    assert_int_equal(race_leader(contest), 1);
    assert_int_equal(race_report(contest, 1).trials, 2);
    race_destroy(contest);
}

static void answer_at_random(race *contest, race_trial trial, uint64_t *random, bool *withdrawn)
{
    uint32_t dice = random_below(random, 200);
    if (dice == 0) {
        race_withdraw(contest, trial.entrant);
        withdrawn[trial.entrant] |= race_report(contest, trial.entrant).state == ENTRANT_WITHDRAWN;
    }
    sample taken = timed(dice < 40 ? 0 : dice < 50 ? NAN : exp(20 * random_unit(random)));
    taken.quality = (sample_quality)random_below(random, 4);
    if (dice < 10)
        race_void(contest, trial);
    else if (dice < 30)
        race_decline(contest, trial);
    else
        race_record(contest, trial, taken);
}

TEST(any_answers_in_any_order_end_the_race_within_its_budget)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        uint64_t random = seed;
        race_rules rules = {.entrants = 1 + random_below(&random, 20), .seed = seed};
        rules.fallback = random_below(&random, rules.entrants);
        rules.active_trials = seed % 2 ? 1 + random_below(&random, 12) : 0;
        rules.max_trials = seed % 2 ? 0 : 1 + random_below(&random, 400);
        race *contest = race_create(&rules);

        race_trial out[8];
        bool withdrawn[20] = {0};
        uint32_t out_count = 0, issued = 0;
        while (race_verdict_of(contest) == RACE_UNDECIDED || out_count > 0) {
            bool asks = out_count == 0 || (out_count < COUNT_OF(out) && random_below(&random, 2));
            race_step step = asks ? race_next(contest, &out[out_count]) : RACE_WAIT;
            assert_false(step == RACE_WAIT && out_count == 0);
            if (step == RACE_RUN) {
                assert_false(withdrawn[out[out_count++].entrant]);
                issued++;
            } else if (out_count > 0) {
                uint32_t which = random_below(&random, out_count);
                answer_at_random(contest, out[which], &random, withdrawn);
                out[which] = out[--out_count];
            }
        }
        assert_in_range(issued, 0,
                        rules.max_trials +
                            (rules.active_trials ? rules.active_trials + RACE_SPARE_ROUNDS : 0) *
                                rules.entrants);
        assert_in_range(race_leader(contest), 0, rules.entrants - 1);
        assert_int_equal(race_report(contest, race_leader(contest)).state, ENTRANT_WINNER);
        assert_false(withdrawn[race_leader(contest)]);
        race_destroy(contest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(impossible_samples_are_counted_and_never_win),
        cmocka_unit_test(each_round_holds_every_entrant_and_the_order_varies),
        cmocka_unit_test(exact_counts_make_up_for_an_entrant_whose_only_trial_was_lost),
        cmocka_unit_test(any_answers_in_any_order_end_the_race_within_its_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
