/* Which stalls are taken off a sample. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure/stall.h"
#include "measure/stopwatch.h"
#include "support/testing.h"

enum { WORK_NS = 1000, STALL_NS = 5000000, COUNTER_NS = 600 };

/* A stall falls just before one of the readings. */
typedef struct {
    uint64_t now_ns, stalled_ns;
    int readings, stall_before;
    uint64_t claimed_ns;
} script;

static void take_reading(script *world)
{
    if (world->readings++ == world->stall_before) {
        world->now_ns += STALL_NS;
        world->stalled_ns += world->claimed_ns;
    }
}

static uint64_t read_clock(void *user)
{
    take_reading(user);
    return ((script *)user)->now_ns;
}

static uint64_t read_counter(void *user)
{
    ((script *)user)->now_ns += COUNTER_NS;
    take_reading(user);
    return ((script *)user)->stalled_ns;
}

static sample time_with_stall(int before_reading, uint64_t claimed_ns)
{
    script world = {.stalled_ns = 1000, .stall_before = before_reading, .claimed_ns = claimed_ns};
    host_clock clock = {.now_ns = read_clock, .stalled_ns = read_counter, .user = &world};
    stopwatch timer;
    stopwatch_start(&timer, &clock, false);
    world.now_ns += WORK_NS;
    return stopwatch_stop(&timer);
}

TEST(the_counter_does_not_blur_a_short_run)
{
    sample taken = time_with_stall(-1, 0);
    assert_int_equal(taken.quality, SAMPLE_CLEAN);
    assert_float_equal(sample_cost(taken), WORK_NS, 0);
}

TEST(a_stall_between_any_two_readings_never_makes_a_run_look_shorter)
{
    for (int reading = 0; reading < 6; reading++)
        assert_in_range(sample_cost(time_with_stall(reading, STALL_NS)), WORK_NS,
                        WORK_NS + 2 * COUNTER_NS);
}

TEST(a_counter_that_claims_too_much_or_steps_back_is_no_evidence)
{
    const uint64_t claims_ns[] = {2UL * STALL_NS, (uint64_t)-500};
    for (size_t i = 0; i < COUNT_OF(claims_ns); i++) {
        sample taken = time_with_stall(3, claims_ns[i]);
        assert_int_equal(taken.quality, SAMPLE_UNCHECKED);
        assert_float_equal(sample_cost(taken), WORK_NS + STALL_NS, 0);
    }
}

static int64_t others_ns;

int64_t __wrap_stall_other_threads_ns(void)
{
    return others_ns;
}

static bool simulated;
static uint64_t simulated_now_ns, simulated_stalled_ns;
static int counter_readings;

bool __real_stall_total_ns(uint64_t *total);
int __real_clock_gettime(clockid_t clock, struct timespec *time);

bool __wrap_stall_total_ns(uint64_t *total)
{
    counter_readings++;
    *total = simulated_stalled_ns;
    return simulated || __real_stall_total_ns(total);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){.tv_nsec = (long)simulated_now_ns};
    return simulated ? 0 : __real_clock_gettime(clock, time);
}

static void *do_nothing(void *unused)
{
    return unused;
}

TEST(time_kept_off_the_cpu_by_its_own_workers_is_charged)
{
    pthread_t worker;
    assert_int_equal(pthread_create(&worker, NULL, do_nothing, NULL), 0);
    pthread_join(worker, NULL);
    for (int own = 0; own < 2; own++) {
        host_clock clock = {0};
        stopwatch timer;
        simulated = true;
        stopwatch_start(&timer, &clock, true);
        simulated_now_ns += WORK_NS + STALL_NS;
        simulated_stalled_ns += STALL_NS;
        others_ns += own ? STALL_NS : 0;
        sample taken = stopwatch_stop(&timer);
        simulated = false;
        assert_float_equal(sample_cost(taken), own ? WORK_NS + STALL_NS : WORK_NS, 0);
    }
}

static void simulate(uint64_t running_ns, uint64_t stalled_ns)
{
    simulated_now_ns += running_ns + stalled_ns;
    simulated_stalled_ns += stalled_ns;
}

TEST(trials_in_a_row_share_a_reading_and_a_stall_between_them_shortens_neither)
{
    static const struct {
        uint64_t gap_ns, stall_in_gap_ns, stall_in_run_ns;
        int readings;
        double cost_ns;
    } trials[] = {
        {STALL_NS, 0, 0, 2, WORK_NS},          {100, 0, 0, 1, WORK_NS},
        {100, WORK_NS / 2, 0, 1, WORK_NS},     {100, WORK_NS / 2, STALL_NS, 1, WORK_NS + 100},
        {100, STALL_NS, STALL_NS, 2, WORK_NS}, {STALL_NS, 0, STALL_NS, 2, WORK_NS},
    };
    host_clock clock = {.read_cost_ns = 1};
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++) {
        stopwatch timer;
        counter_readings = 0;
        simulated = true;
        simulate(trials[i].gap_ns, trials[i].stall_in_gap_ns);
        stopwatch_start(&timer, &clock, false);
        simulate(WORK_NS, trials[i].stall_in_run_ns);
        sample taken = stopwatch_stop(&timer);
        simulated = false;
        assert_int_equal(counter_readings, trials[i].readings);
        assert_float_equal(sample_cost(taken), trials[i].cost_ns, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counter_does_not_blur_a_short_run),
        cmocka_unit_test(a_stall_between_any_two_readings_never_makes_a_run_look_shorter),
        cmocka_unit_test(a_counter_that_claims_too_much_or_steps_back_is_no_evidence),
        cmocka_unit_test(time_kept_off_the_cpu_by_its_own_workers_is_charged),
        cmocka_unit_test(trials_in_a_row_share_a_reading_and_a_stall_between_them_shortens_neither),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
