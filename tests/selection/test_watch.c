/* The watch: it races again when the winner has really drifted, and only then. */
#include "support/random.h"
#include "support/rig.h"

enum { PERIOD = 8 };

static rig *watched_pair(uint64_t seed, bool no_evidence, uint32_t period)
{
    rig *world = rig_open((rig_options){.seed = seed, .no_evidence = no_evidence});
    rig_add(world, "second", 2e4);
    rig_add(world, "first", 1e4);
    rig_set_policy(world, (kpick_policy){.watch_every = period});
    rig_decide(world);
    assert_decided(world, "first", KPICK_CLEAR);
    return world;
}

TEST(it_times_only_its_share_of_calls)
{
    static const uint32_t periods[] = {1, 2, 100, KPICK_WATCH_PERIOD};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        rig *world = watched_pair(i, true, periods[i]);
        world->clock_reads = 0;
        rig_call(world, 200L * periods[i]);
        assert_in_range(world->clock_reads / 2, 185, 215);
        rig_close(world);
    }
}

TEST(real_drift_changes_the_winner)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        rig *world = watched_pair(seed, seed % 2, PERIOD);
        rig_call(world, (long)seed * 50);
        world->impls[1].cost_ns = 3e4;
        rig_call(world, 80L * PERIOD);
        assert_decided(world, "second", KPICK_CLEAR);
        assert_int_equal(rig_decision(world).races, 2);
        rig_close(world);
    }
}

TEST(drift_of_the_whole_machine_costs_one_race)
{
    rig *world = watched_pair(0, false, PERIOD);
    world->impls[0].cost_ns *= 2;
    world->impls[1].cost_ns *= 2;
    rig_call(world, 100000);
    assert_decided(world, "first", KPICK_CLEAR);
    assert_int_equal(rig_decision(world).races, 2);
    rig_close(world);
}

/* Bursts of load stall every call for a while, and a third of them in between. A hypervisor's
 * pauses come all the time. */
static void loaded(fake_impl *self)
{
    rig *world = self->world;
    rig_work(world, self->cost_ns + (random_unit(&world->random) < 0.02 ? 3e4 : 0));
    if (world->runs % 2000 < 24L * PERIOD || random_unit(&world->random) < 0.3)
        rig_stall(world, 4e6);
}

TEST(bursts_of_load_cause_no_race)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        rig *world = watched_pair(seed, seed % 2, PERIOD);
        world->impls[1].behave = loaded;
        rig_call(world, 100000);
        assert_int_equal(rig_decision(world).races, 1);
        rig_close(world);
    }
}

static void rarely_spiky(fake_impl *self)
{
    bool spikes = self->runs % 16 == 15;
    rig_work(self->world, self->cost_ns + (spikes ? *(double *)self->world->scenario : 0));
}

TEST(spikes_too_rare_for_a_race_are_found_and_charged)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        bool costly = seed % 2;
        double spike_ns = costly ? 1e6 : 8e4;
        rig *world = watched_pair(seed, false, PERIOD);
        world->scenario = &spike_ns;
        world->impls[1].behave = rarely_spiky;
        rig_call(world, 3000L * PERIOD);
        assert_decided(world, costly ? "second" : "first", KPICK_CLEAR);
        assert_in_range(rig_decision(world).races, 2, 3);
        rig_close(world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_times_only_its_share_of_calls),
        cmocka_unit_test(real_drift_changes_the_winner),
        cmocka_unit_test(drift_of_the_whole_machine_costs_one_race),
        cmocka_unit_test(bursts_of_load_cause_no_race),
        cmocka_unit_test(spikes_too_rare_for_a_race_are_found_and_charged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
