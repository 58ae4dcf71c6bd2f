/* Whatever happens in a race, its history gives the same race again. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "dispatch/fake_device.h"
#include "evidence/reading/derive.h"
#include "race/retell.h"
#include "support/random.h"

enum { MOST_ENTRANTS = 7, MOST_OUT = 12 };

static uint64_t dice;
static unsigned long news_seen[TOLD_TO_GO_ON + 1], late_answers;

static uint32_t roll(uint32_t sides)
{
    return random_below(&dice, sides);
}

static void count_news(const race_entry *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        news_seen[rows[i].news]++;
        late_answers += rows[i].behind > 0;
    }
}

static race_rules draw_rules(void)
{
    race_rules rules = {.entrants = 1 + roll(MOST_ENTRANTS), .seed = random_next(&dice)};
    rules.fallback = roll(rules.entrants);
    rules.fallback_runs_first = roll(2);
    rules.incumbent = roll(2) ? roll(rules.entrants) : RACE_NOBODY;
    rules.times_a_lone_entrant = roll(2);
    rules.active_trials = roll(3) ? 0 : 1 + roll(6);
    rules.warmup_trials = roll(3);
    rules.max_trials = roll(2) ? 10 + roll(150) : 0;
    rules.budget_ns = roll(3) ? 0 : 1e4;
    rules.resolution_ns = roll(2) * 20;
    return rules;
}

static void answer_at_random(race *contest, race_trial trial, const double *costs_ns)
{
    uint32_t fate = roll(100);
    sample taken = {costs_ns[trial.entrant] * (1 + 0.05 * random_unit(&dice)), 0, 1 + roll(3),
                    (sample_quality)roll(2)};
    if (fate < 10)
        taken = (sample){3 * taken.elapsed_ns, 1.5 * taken.elapsed_ns, 1, SAMPLE_STALLED};
    else if (fate < 12)
        taken.elapsed_ns = fate == 10 ? -5 : NAN;
    if (fate >= 95)
        race_void(contest, trial);
    else if (fate >= 90 || costs_ns[trial.entrant] == 0)
        race_decline(contest, trial);
    else
        race_record(contest, trial, taken);
}

static void run_at_random(race *contest, uint32_t entrants)
{
    double costs_ns[MOST_ENTRANTS] = {0};
    for (uint32_t i = 0; i < entrants; i++) {
        costs_ns[i] = roll(12) ? 1000 + 30 * roll(4) + 2000 * roll(2) : 0;
        race_set_surcharge(contest, i, roll(8) ? 0 : 100);
    }
    race_trial out[MOST_OUT];
    uint32_t count = 0, most = roll(3) ? 1 + roll(MOST_OUT) : 1;
    while (race_verdict_of(contest) == RACE_UNDECIDED || count > 0) {
        if (roll(300) == 0)
            race_withdraw(contest, roll(entrants));
        if (count < most && roll(5) < 3) {
            count += race_next(contest, &out[count]) == RACE_RUN;
        } else if (count > 0) {
            uint32_t at = roll(count);
            answer_at_random(contest, out[at], costs_ns);
            out[at] = out[--count];
        }
    }
}

TEST(any_race_is_the_same_when_retold)
{
    for (uint64_t seed = 0; seed < 3000; seed++) {
        dice = seed;
        race_rules rules = draw_rules();
        race *first = race_create(&rules), *second = race_create(&rules);
        run_at_random(first, rules.entrants);
        uint32_t count, told;
        const race_entry *rows = race_history(first, &count);
        count_news(rows, count);
        assert_int_equal(race_retell(second, rows, count, &told), RETOLD_ALL);
        assert_int_equal(race_verdict_of(second), race_verdict_of(first));
        assert_int_equal(race_leader(second), race_leader(first));
        assert_int_equal(race_reviews(second), race_reviews(first));
        for (uint32_t i = 0; i < rules.entrants; i++) {
            entrant_report then = race_report(first, i), now = race_report(second, i);
            assert_true(now.state == then.state && now.estimate_ns == then.estimate_ns);
            assert_true(now.trials == then.trials && now.samples == then.samples);
        }
        race_destroy(first);
        race_destroy(second);
    }
    for (size_t i = 0; i < COUNT_OF(news_seen); i++)
        assert_true(news_seen[i] > 50);
    assert_true(late_answers > 50);
}

static void be_unruly(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (1 + 0.03 * random_unit(&dice)));
    if (roll(10) == 0)
        rig_stall(self->world, 50000);
}

/* Through a file. Gives whether the op's one decision had a race. */
static bool assert_replays(rig *world)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    assert_ok(kpick_evidence_save(world->context, path));
    evidence_file file;
    kpick_status status = evidence_open(path, &file);
    unlink(path);
    assert_ok(status);
    assert_int_equal(file.decision_count, 1);
    const evidence_decision *decision = file.decisions;
    derivation found = derive_decision(decision);
    if (found.result != REPLAY_SAME && found.result != REPLAY_NO_RACE)
        fail_msg("%s", found.why);
    assert_true(decision->source != KPICK_SOURCE_RACED || found.result == REPLAY_SAME);
    if (decision->race)
        count_news(decision->race->rows, decision->race->row_count);
    evidence_close(&file);
    return found.result == REPLAY_SAME;
}

static void call_with_mishaps(rig *world, fake_device *device)
{
    for (uint32_t calls = 20 + roll(200); calls > 0; calls--) {
        fake_impl *some = &world->impls[roll((uint32_t)world->impl_count)];
        uint32_t fate = roll(200);
        some->code = fate == 0 ? 7 : fate < 20 ? KPICK_DECLINE : 0;
        kpick_call(world->op, NULL, NULL);
        some->code = 0;
        if (device && roll(4) == 0)
            fake_device_drain(device);
    }
}

TEST(live_and_startup_decisions_are_the_same_from_their_files)
{
    static const char *const names[] = {"a", "<b>", "c \"quoted\"", "d"};
    static fake_device device;
    size_t replayed = 0;
    memset(news_seen, 0, sizeof news_seen);
    for (uint64_t seed = 0; seed < 120; seed++) {
        dice = seed;
        bool on_device = seed % 3 == 0;
        rig_options options = {.seed = seed, .no_evidence = roll(3) == 0};
        rig *world = on_device ? fake_device_open(&device, options, 500) : rig_open(options);
        world->read_ns = roll(2) * 25;
        for (uint32_t i = 0, count = 2 + roll(3); i < count; i++) {
            double cost_ns = 10000 + 100 * roll(3) + 20000 * roll(2);
            if (on_device)
                fake_device_add(world, names[i], cost_ns, 0);
            else
                rig_add(world, names[i], cost_ns / (roll(2) ? 1 : 300))->behave = be_unruly;
        }
        kpick_policy policy = {.active_trials = roll(3) ? 0 : 3};
        policy.warmup_trials = policy.active_trials / 3;
        policy.max_trials = policy.active_trials ? 0 : roll(2) * 40;
        policy.tune_budget_ns = policy.active_trials ? 0 : roll(2) * UINT64_C(100000);
        policy.rerace_after_calls = roll(2) * UINT64_C(30);
        rig_set_policy(world, policy);
        for (int turn = 0; turn < 3; turn++) {
            if (roll(3) == 0)
                kpick_tune(world->op, NULL, NULL);
            else
                call_with_mishaps(world, on_device ? &device : NULL);
            replayed += assert_replays(world);
            if (roll(3) == 0)
                assert_ok(kpick_rerace(world->op, NULL));
        }
        if (on_device)
            fake_device_close(&device);
        else
            rig_close(world);
    }
    assert_true(replayed > 200);
    assert_true(news_seen[TOLD_DECLINE] && news_seen[TOLD_VOID] && news_seen[TOLD_WITHDRAWAL]);
}

static void spike_now_and_then(fake_impl *self)
{
    rig_work(self->world, self->runs > 100 && self->runs % 25 == 0 ? 5e5 : self->cost_ns);
}

TEST(a_race_that_the_watch_surcharged_is_the_same)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "spiky", 1e4)->behave = spike_now_and_then;
    rig_add(world, "steady", 1.5e4);
    rig_set_policy(world, (kpick_policy){.watch_every = 1});
    rig_call(world, 5000);
    assert_winner(world, "steady");
    news_seen[TOLD_SURCHARGE] = 0;
    assert_true(assert_replays(world));
    assert_int_equal(news_seen[TOLD_SURCHARGE], 1);
    assert_ok(kpick_force(world->op, "steady"));
    assert_false(assert_replays(world));
    rig_close(world);
}

TEST(a_prediction_comes_back_from_its_file_and_a_race_has_none)
{
    rig *world = rig_open((rig_options){.rank = 1});
    rig_add(world, "slow", 9e4);
    rig_add(world, "fast", 1e4);
    assert_ok(kpick_tune(world->op, (int64_t[]){8}, NULL));
    char *text, path[] = "/tmp/kpick-test-XXXXXX";
    size_t size;
    assert_ok(kpick_evidence_export(world->context, &text, &size));
    assert_false(strstr(text, "\"predict") || strstr(text, "shape_names"));
    free(text);

    assert_ok(kpick_call(world->op, (int64_t[]){9}, NULL));
    close(mkstemp(path));
    assert_ok(kpick_evidence_save(world->context, path));
    evidence_file file;
    assert_ok(evidence_open(path, &file));
    unlink(path);
    const evidence_decision *predicted = &file.decisions[file.decisions->shape[0] == 8];
    assert_int_equal(predicted->source, KPICK_SOURCE_PREDICTED);
    assert_string_equal(predicted->impls[predicted->prediction].name, "fast");
    assert_float_equal(predicted->impls[predicted->prediction].predicted_ns, 1e4, 3e3);
    assert_int_equal(derive_decision(predicted).result, REPLAY_NO_RACE);
    evidence_close(&file);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_race_is_the_same_when_retold),
        cmocka_unit_test(live_and_startup_decisions_are_the_same_from_their_files),
        cmocka_unit_test(a_race_that_the_watch_surcharged_is_the_same),
        cmocka_unit_test(a_prediction_comes_back_from_its_file_and_a_race_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
