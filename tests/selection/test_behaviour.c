/* What the race promises, each on a fake clock over many seeds. */
#include <math.h>
#include <stdio.h>

#include "support/random.h"
#include "support/rig.h"

enum { SEEDS = 300, EVIDENCE = 1, NO_EVIDENCE = 2, EITHER = 3 };

typedef void behaviour(fake_impl *self);

typedef struct {
    int evidence;
    double right_ns, wrong_ns;
    behaviour *right, *wrong; /* NULL: steady */
    double parameter;
    bool may_be_provisional;
} duel;

static double parameter_of(const fake_impl *self)
{
    return ((const duel *)self->world->scenario)->parameter;
}

/* Up to half of `share` either way. */
static void work_with_jitter(fake_impl *self, double cost_ns, double share)
{
    rig_work(self->world, cost_ns * (1 + share * (random_unit(&self->world->random) - 0.5)));
}

static void steady(fake_impl *self)
{
    work_with_jitter(self, self->cost_ns, 0.01);
}

static rig *open_for(uint64_t seed, int evidence)
{
    bool without = evidence == NO_EVIDENCE || (evidence == EITHER && seed / 2 % 2);
    return rig_open((rig_options){.seed = seed, .no_evidence = without});
}

/* In both orders, live and in startup mode. */
static void assert_right_impl_wins(duel setting)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig *world = open_for(seed, setting.evidence);
        world->scenario = &setting;
        for (uint64_t place = 0; place < 2; place++) {
            bool right = place == seed % 2;
            behaviour *behave = right ? setting.right : setting.wrong;
            rig_add(world, right ? "right" : "wrong", right ? setting.right_ns : setting.wrong_ns)
                ->behave = behave ? behave : steady;
        }
        if (seed / 4 % 4 == 3)
            assert_ok(kpick_tune(world->op, NULL, NULL));
        rig_decide(world);
        kpick_verdict verdict = kpick_verdict_of(world->op, NULL);
        if (strcmp(kpick_winner(world->op, NULL), "right") != 0 ||
            (verdict != KPICK_CLEAR &&
             !(setting.may_be_provisional && verdict == KPICK_PROVISIONAL)))
            fail_msg("seed %d, %g against %g ns, parameter %g: \"%s\", %s, after %ld runs",
                     (int)seed, setting.right_ns, setting.wrong_ns, setting.parameter,
                     kpick_winner(world->op, NULL), kpick_verdict_name(verdict), world->runs);
        rig_close(world);
    }
}

static const double ratios[] = {1.05, 1.2, 2, 10, 100};

static void assert_wins_at_every_ratio(int evidence, behaviour *right, behaviour *wrong,
                                       double parameter)
{
    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        assert_right_impl_wins(
            (duel){evidence, 1e4, 1e4 * ratios[i], right, wrong, parameter, false});
}

static void stalled_at_first(fake_impl *self)
{
    steady(self);
    if ((double)self->runs < parameter_of(self))
        rig_stall(self->world, 8e6);
}

static void compiles_at_first(fake_impl *self)
{
    steady(self);
    rig_work(self->world, self->runs == 0 ? 1e9 : 0);
}

TEST(a_slow_first_call_does_not_count)
{
    assert_wins_at_every_ratio(EITHER, compiles_at_first, NULL, 0);
}

TEST(stalls_in_the_first_six_runs_do_not_count)
{
    for (int stalled_runs = 2; stalled_runs <= 6; stalled_runs++)
        assert_wins_at_every_ratio(EITHER, stalled_at_first, NULL, stalled_runs);
}

static void stalled_at_first_and_cold_after(fake_impl *self)
{
    stalled_at_first(self);
    rig_work(self->world, self->runs < 6 ? 1e6 : 0);
}

TEST(nor_do_they_when_the_counter_sees_only_part)
{
    assert_wins_at_every_ratio(EVIDENCE, stalled_at_first_and_cold_after, NULL, 6);
}

/* As a hypervisor's pauses are: the counter never sees them. */
static void rarely_paused(fake_impl *self)
{
    steady(self);
    if (random_unit(&self->world->random) < parameter_of(self))
        rig_work(self->world, 50e6);
}

TEST(rare_huge_stalls_do_not_count)
{
    assert_wins_at_every_ratio(EITHER, rarely_paused, NULL, 0.03);
    assert_wins_at_every_ratio(EITHER, rarely_paused, rarely_paused, 0.03);
}

TEST(nor_do_frequent_ones_that_hit_both)
{
    for (int percent = 10; percent <= 30; percent += 10)
        assert_right_impl_wins(
            (duel){EITHER, 5e3, 5e4, rarely_paused, rarely_paused, percent / 100.0, true});
}

static void paused_at_first(fake_impl *self)
{
    rig_work(self->world, self->cost_ns + (self->runs < 6 ? 1e6 : 0));
}

TEST(nor_unseen_ones_in_the_first_six_runs)
{
    assert_right_impl_wins((duel){EVIDENCE, 2e3, 2e4, paused_at_first, NULL, 0, false});
}

/* One call in `parameter` costs a hundred times as much, starting at any of them. */
static void spiky(fake_impl *self)
{
    long period = (long)parameter_of(self), phase = (long)(self->world->impls[0].cost_ns);
    bool spikes = (self->runs + phase + (long)self->world->impl_count) % period == 0;
    work_with_jitter(self, self->cost_ns * (spikes ? 100 : 1), 0.01);
}

TEST(frequent_spikes_of_its_own_count_in_full)
{
    for (int period = 2; period <= 4; period++) {
        for (int phase = 0; phase < period; phase++) {
            double base_ns = 1000 + phase, mean_ns = base_ns * (99.0 + period) / period;
            assert_right_impl_wins((duel){EVIDENCE, 2000, base_ns, NULL, spiky, period, false});
            assert_right_impl_wins(
                (duel){EVIDENCE, 0.85 * mean_ns, base_ns, NULL, spiky, period, true});
            assert_right_impl_wins(
                (duel){EVIDENCE, base_ns, 1.3 * mean_ns, spiky, NULL, period, true});
        }
    }
}

TEST(they_count_when_one_spike_uses_up_the_time_to_tune)
{
    assert_right_impl_wins((duel){EVIDENCE, 2e8, 1e8, NULL, spiky, 4, true});
}

TEST(spikes_at_random_on_one_call_in_four_are_caught_nine_times_in_ten)
{
    int missed = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        rig *world = open_for(seed, EVIDENCE);
        world->scenario = &(duel){.parameter = 0.25};
        rig_add(world, "spiky", 1e4)->behave = rarely_paused;
        rig_add(world, "steady", 2e4)->behave = steady;
        rig_decide(world);
        missed += strcmp(kpick_winner(world->op, NULL), "spiky") == 0;
        rig_close(world);
    }
    assert_in_range(missed, 0, 100);
}

/* Load stalls a run in proportion to its length, so it lands on the spikes most. */
static void spiky_under_load(fake_impl *self)
{
    double before_ns = self->world->now_ns;
    (self->cost_ns < 2e4 ? spiky : steady)(self);
    if (random_unit(&self->world->random) < (self->world->now_ns - before_ns) / 1.5e6)
        rig_stall(self->world, 12e6);
}

TEST(load_does_not_hide_those_spikes)
{
    assert_right_impl_wins(
        (duel){EVIDENCE, 1e5, 1e4, spiky_under_load, spiky_under_load, 4, false});
}

static void erratic(fake_impl *self)
{
    work_with_jitter(self, self->cost_ns, 1.6);
}

TEST(the_mean_counts_and_not_the_best_case)
{
    assert_right_impl_wins((duel){EVIDENCE, 6000, 10000, NULL, erratic, 0, true});
}

/* The caller's thread is idle, not stalled, while it sleeps or waits for its workers. */
static void sleeps(fake_impl *self)
{
    rig_work(self->world, self->cost_ns);
    rig_stall(self->world, 3000);
}

TEST(an_impl_that_sleeps_is_charged_its_full_time)
{
    assert_wins_at_every_ratio(EITHER, NULL, sleeps, 0);
}

static void launched(fake_impl *self)
{
    work_with_jitter(self, 450e3, 0.2);
    steady(self);
    if (random_unit(&self->world->random) < 0.1)
        rig_stall(self->world, 4e6 * random_unit(&self->world->random));
}

TEST(a_fixed_launch_cost_with_jitter_does_not_hide_the_work)
{
    assert_right_impl_wins((duel){EITHER, 4500, 450e3, launched, launched, 0, false});
    assert_right_impl_wins((duel){EITHER, 10e3, 100e3, launched, launched, 0, false});
}

static void stalled_by_position(fake_impl *self)
{
    steady(self);
    if (self->world->runs % (long)parameter_of(self) == 0)
        rig_stall(self->world, 20e6);
}

/* A stall each time that this much work has been done. */
static void stalled_by_period(fake_impl *self)
{
    const duel *setting = self->world->scenario;
    double period_ns = setting->parameter * (setting->right_ns + setting->wrong_ns);
    double before_ns = self->world->now_ns - self->world->stalled_ns;
    rig_work(self->world, self->cost_ns);
    double stalls = floor((before_ns + self->cost_ns) / period_ns) - floor(before_ns / period_ns);
    rig_stall(self->world, stalls * 20e6);
}

TEST(stalls_whose_period_matches_a_round_do_not_decide)
{
    for (int period = 2; period <= 4; period += 2)
        assert_wins_at_every_ratio(EITHER, stalled_by_position, stalled_by_position, period);
    for (int rounds = 1; rounds <= 2; rounds++)
        assert_wins_at_every_ratio(EITHER, stalled_by_period, stalled_by_period, rounds);
}

static void drifting(fake_impl *self)
{
    double speed = pow(1 + parameter_of(self), fmin((double)self->world->runs, 100));
    work_with_jitter(self, self->cost_ns * speed, 0.01);
}

TEST(slow_drift_of_the_clock_speed_does_not_decide)
{
    assert_wins_at_every_ratio(EITHER, drifting, drifting, 0.003);
    assert_wins_at_every_ratio(EITHER, drifting, drifting, -0.003);
}

static void clock_steps_back(fake_impl *self)
{
    steady(self);
    if (self->runs % (long)parameter_of(self) == 0)
        rig_work(self->world, -2 * self->cost_ns);
}

static void clock_stops_once(fake_impl *self)
{
    if (self->runs != 3)
        steady(self);
}

TEST(an_impossible_sample_never_wins)
{
    assert_wins_at_every_ratio(EITHER, NULL, clock_steps_back, 3);
    assert_wins_at_every_ratio(EITHER, clock_steps_back, NULL, 3);
    assert_right_impl_wins((duel){EITHER, 1e4, 1e5, NULL, clock_steps_back, 1, true});
    assert_right_impl_wins((duel){EITHER, 1e4, 1e5, NULL, clock_stops_once, 0, false});
}

static void clock_often_steps_back(fake_impl *self)
{
    steady(self);
    if (random_unit(&self->world->random) < parameter_of(self))
        rig_work(self->world, -95e3);
}

static void clock_often_sticks(fake_impl *self)
{
    if (self->runs % 2)
        steady(self);
}

TEST(nor_does_a_sample_that_a_faulty_clock_shortened)
{
    assert_right_impl_wins(
        (duel){EITHER, 1e4, 1e5, clock_often_steps_back, clock_often_steps_back, 0.3, true});
    assert_right_impl_wins((duel){EITHER, 1e4, 1e5, NULL, clock_often_sticks, 0, true});
}

TEST(a_coarse_clock_shows_no_tie)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        rig *world = open_for(seed, EITHER);
        world->tick_ns = 1e6;
        rig_add(world, "slow", 1.26e6);
        rig_add(world, "fast", 1.05e6);
        rig_decide(world);
        assert_int_not_equal(kpick_verdict_of(world->op, NULL), KPICK_TIE);
        rig_close(world);
    }
}

TEST(a_hopeless_impl_runs_five_times_and_near_ties_get_more)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig *world = open_for(seed, EVIDENCE);
        duel setting = {.parameter = 0.03};
        world->scenario = &setting;
        fake_impl *hopeless = rig_add(world, "hopeless", 1e7), *far = rig_add(world, "far", 3e5);
        fake_impl *near = rig_add(world, "near", 1.1e5), *best = rig_add(world, "best", 1e5);
        near->behave = best->behave = launched;
        hopeless->cost_ns = 100 * (best->cost_ns + 450e3);
        far->cost_ns = 3 * (best->cost_ns + 450e3);
        rig_decide(world);
        assert_in_range(hopeless->runs, 1, 5);
        assert_in_range(far->runs, 7, 10);
        assert_true(near->runs > far->runs);
        rig_close(world);
    }
}

static void shaken(fake_impl *self)
{
    work_with_jitter(self, self->cost_ns, 0.04);
    if (random_unit(&self->world->random) < 0.15)
        rig_stall(self->world, 4e6);
}

TEST(two_to_ten_impls)
{
    for (uint64_t seed = 0; seed < 9UL * 100; seed++) {
        rig *world = open_for(seed, EITHER);
        uint32_t count = 2 + seed % 9, best = random_below(&world->random, count);
        for (uint32_t i = 0; i < count; i++) {
            double ratio = i == best ? 1 : ratios[random_below(&world->random, COUNT_OF(ratios))];
            rig_add(world, (char[]){(char)('a' + i), 0}, 1e4 * ratio)->behave = shaken;
        }
        rig_decide(world);
        assert_decided(world, world->impls[best].name, KPICK_CLEAR);
        rig_close(world);
    }
}

TEST(a_sweep_of_256_takes_under_2500_runs_and_comes_within_2_percent)
{
    for (uint64_t seed = 0; seed < 48; seed++) {
        rig *world = open_for(seed, EITHER);
        double best_ns = INFINITY;
        for (int i = 0; i < 256; i++) {
            double even = (i * 37 % 256) / 255.0, drawn = random_unit(&world->random);
            double ratios_by_spread[] = {1 + 9 * even, pow(10, even), pow(10, drawn)};
            char name[16];
            snprintf(name, sizeof name, "tile %d", i);
            fake_impl *added = rig_add(world, name, 1e4 * ratios_by_spread[seed / 4 % 3]);
            added->behave = shaken;
            best_ns = fmin(best_ns, added->cost_ns);
        }
        if (seed % 2)
            assert_ok(kpick_tune(world->op, NULL, NULL));
        rig_decide(world);
        assert_in_range(world->runs, 256, 2499);
        for (int i = 0; i < 256; i++)
            if (strcmp(world->impls[i].name, kpick_winner(world->op, NULL)) == 0)
                assert_true(world->impls[i].cost_ns <= 1.02 * best_ns);
        rig_close(world);
    }
}

static void jittery(fake_impl *self)
{
    work_with_jitter(self, self->cost_ns, 0.06);
}

/* Here noise hides whether the gap is under 2% or over 1.5%, but not that there is one. */
TEST(a_gap_at_the_edge_of_a_tie_still_gets_a_final_verdict)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        rig *world = open_for(seed, EITHER);
        rig_add(world, "slower", 10175)->behave = jittery;
        rig_add(world, "faster", 10000)->behave = jittery;
        rig_decide(world);
        assert_winner(world, "faster");
        assert_int_not_equal(kpick_verdict_of(world->op, NULL), KPICK_PROVISIONAL);
        rig_close(world);
    }
}

TEST(a_tie_keeps_the_declared_default_or_the_earlier_winner)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig *world = open_for(seed, EITHER);
        fake_impl *other = rig_add(world, "other", 1e4);
        other->behave = rig_add_default(world, "usual", 1.01e4)->behave = steady;
        rig_decide(world);
        assert_decided(world, "usual", KPICK_TIE);

        other->cost_ns = 0.97e4;
        assert_ok(kpick_rerace(world->op, NULL));
        rig_decide(world);
        assert_decided(world, "other", KPICK_CLEAR);

        other->cost_ns = 1.02e4;
        assert_ok(kpick_rerace(world->op, NULL));
        rig_decide(world);
        assert_decided(world, "other", KPICK_TIE);
        rig_close(world);
    }
}

static void always_stalled(fake_impl *self)
{
    steady(self);
    rig_stall(self->world, 1e8 * random_unit(&self->world->random));
}

TEST(with_evidence_every_sample_may_be_stalled)
{
    assert_wins_at_every_ratio(EVIDENCE, always_stalled, always_stalled, 0);
    assert_wins_at_every_ratio(EVIDENCE, always_stalled, NULL, 0);
}

static rig *hopelessly_noisy(uint64_t seed)
{
    rig *world = open_for(seed, NO_EVIDENCE);
    rig_add(world, "slow", 1e4)->behave = always_stalled;
    rig_add(world, "fast", 1e3)->behave = always_stalled;
    return world;
}

TEST(without_it_the_race_ends_and_says_provisional)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        rig *world = hopelessly_noisy(seed);
        assert_in_range(rig_decide(world), 100, 600);
        assert_int_equal(kpick_verdict_of(world->op, NULL), KPICK_PROVISIONAL);
        rig_close(world);
    }
}

TEST(a_provisional_verdict_races_again_three_times_with_back_off)
{
    rig *world = hopelessly_noisy(1);
    rig_decide(world);
    for (long served = 256; served <= 16384; served *= 8) {
        long reads = world->clock_reads;
        rig_call(world, served);
        assert_int_equal(world->clock_reads, reads);
        rig_call(world, 1);
        assert_true(rig_decision(world).racing);
        while (rig_decision(world).racing) {
            assert_int_equal(kpick_verdict_of(world->op, NULL), KPICK_PROVISIONAL);
            rig_call(world, 1);
        }
    }
    rig_call(world, 300000);
    assert_int_equal(rig_decision(world).races, 4);
    rig_close(world);
}

TEST(it_becomes_final_once_the_noise_has_passed)
{
    rig *world = hopelessly_noisy(2);
    rig_decide(world);
    world->impls[0].behave = world->impls[1].behave = steady;
    rig_call(world, 300);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

TEST(a_live_race_on_a_coarse_clock_still_finds_a_10x_gap)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig *world = open_for(seed, EITHER);
        world->tick_ns = 1e6;
        rig_add(world, "slow", seed % 2 ? 1e6 : 3e5)->behave = steady;
        rig_add(world, "fast", seed % 2 ? 1e5 : 3e4)->behave = steady;
        rig_decide(world);
        assert_winner(world, "fast");
        rig_close(world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_first_call_does_not_count),
        cmocka_unit_test(stalls_in_the_first_six_runs_do_not_count),
        cmocka_unit_test(nor_do_they_when_the_counter_sees_only_part),
        cmocka_unit_test(rare_huge_stalls_do_not_count),
        cmocka_unit_test(nor_do_frequent_ones_that_hit_both),
        cmocka_unit_test(nor_unseen_ones_in_the_first_six_runs),
        cmocka_unit_test(frequent_spikes_of_its_own_count_in_full),
        cmocka_unit_test(they_count_when_one_spike_uses_up_the_time_to_tune),
        cmocka_unit_test(spikes_at_random_on_one_call_in_four_are_caught_nine_times_in_ten),
        cmocka_unit_test(load_does_not_hide_those_spikes),
        cmocka_unit_test(the_mean_counts_and_not_the_best_case),
        cmocka_unit_test(an_impl_that_sleeps_is_charged_its_full_time),
        cmocka_unit_test(a_fixed_launch_cost_with_jitter_does_not_hide_the_work),
        cmocka_unit_test(stalls_whose_period_matches_a_round_do_not_decide),
        cmocka_unit_test(slow_drift_of_the_clock_speed_does_not_decide),
        cmocka_unit_test(an_impossible_sample_never_wins),
        cmocka_unit_test(nor_does_a_sample_that_a_faulty_clock_shortened),
        cmocka_unit_test(a_coarse_clock_shows_no_tie),
        cmocka_unit_test(a_hopeless_impl_runs_five_times_and_near_ties_get_more),
        cmocka_unit_test(two_to_ten_impls),
        cmocka_unit_test(a_sweep_of_256_takes_under_2500_runs_and_comes_within_2_percent),
        cmocka_unit_test(a_gap_at_the_edge_of_a_tie_still_gets_a_final_verdict),
        cmocka_unit_test(a_tie_keeps_the_declared_default_or_the_earlier_winner),
        cmocka_unit_test(with_evidence_every_sample_may_be_stalled),
        cmocka_unit_test(without_it_the_race_ends_and_says_provisional),
        cmocka_unit_test(a_provisional_verdict_races_again_three_times_with_back_off),
        cmocka_unit_test(it_becomes_final_once_the_noise_has_passed),
        cmocka_unit_test(a_live_race_on_a_coarse_clock_still_finds_a_10x_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
