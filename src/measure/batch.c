#include "measure/batch.h"

#include <math.h>

#include "support/monotonic.h"
#include "support/random.h"

enum {
    MAX_RUNS = 1 << 26,
    MAX_UNSEEN_RUNS = 1 << 22, /* a millisecond of the shortest calls */
    READS_IN_BATCH = 200,      /* an interval spans this many times a reading's cost */
    READS_IN_LONE_RUN = 40,
    TICKS_IN_BATCH = 100,
};

/* How long, on the system's clock, to wait for an application's clock to move. */
static const uint64_t STOPPED_CLOCK_NS = 1000000000;

batcher batcher_start(host_clock *clock, void *args)
{
    return (batcher){.clock = clock, .args = args, .tick_ns = host_clock_tick(clock)};
}

static int run_together(batcher *trials, const batch_size *size, const kpick_target *target,
                        sample *whole)
{
    int code = 0;
    stopwatch timer;
    stopwatch_start(&timer, trials->clock, size->was_stalled);
    for (uint32_t i = 0; i < size->runs && code == 0; i++)
        code = target->run(trials->args, &target->launch);
    *whole = stopwatch_stop(&timer);
    return code;
}

/* With a reset between runs, each run is timed by itself and the times are summed. On a coarse
 * clock the ticks then fall on runs in proportion to their length. */
static int run_apart(batcher *trials, const batch_size *size, const kpick_target *target,
                     sample *whole)
{
    int code = 0;
    double sum_ns = 0;
    stopwatch timer;
    stopwatch_start(&timer, trials->clock, size->was_stalled);
    for (uint32_t i = 0; i < size->runs && code == 0; i++) {
        trials->reset(trials->args, target->launch.shape, trials->reset_user);
        /* A second reset, at random, keeps the runs out of step with the ticks. */
        if (trials->is_coarse && random_below(&trials->random, 2))
            trials->reset(trials->args, target->launch.shape, trials->reset_user);
        sum_ns += glance_at(trials->clock, target, trials->args, &code).elapsed_ns;
    }
    *whole = stopwatch_stop(&timer);
    /* A stall may have hit a run or a reset, so nothing can be taken off. */
    if (whole->quality == SAMPLE_STALLED)
        whole->quality = SAMPLE_UNCHECKED;
    whole->elapsed_ns = sum_ns;
    whole->stalled_ns = 0;
    return code;
}

static int run_batch(batcher *trials, const batch_size *size, const kpick_target *target,
                     sample *whole)
{
    if (trials->reset && size->runs > 1)
        return run_apart(trials, size, target, whole);
    if (trials->reset)
        trials->reset(trials->args, target->launch.shape, trials->reset_user);
    return run_together(trials, size, target, whole);
}

/* A coarse clock gives itself away by missing a run, or by its steps. */
static void learn_tick(batcher *trials, batch_size *size, uint64_t elapsed_ns)
{
    if (host_clock_read_cost(trials->clock) > 0)
        return;
    bool past_cold_run = size->intervals++ >= 2;
    steps_note(&trials->steps, elapsed_ns, past_cold_run ? size->latest_ns : elapsed_ns);
    size->latest_ns = elapsed_ns;
    if (trials->shortest_ns == 0 || elapsed_ns < trials->shortest_ns)
        trials->shortest_ns = elapsed_ns;

    bool was_coarse = trials->is_coarse;
    trials->is_coarse |= trials->missed_a_run || trials->steps.seen;
    trials->start_again |= trials->is_coarse && !was_coarse;
    if (trials->is_coarse)
        trials->tick_ns =
            (double)(trials->missed_a_run ? trials->shortest_ns : trials->steps.divisor_ns);
}

static double interval_needed_ns(batcher *trials, const batch_size *size)
{
    /* After the system's stall counter, a lone run also finds its caches disturbed. */
    bool lone_run_will_do = size->runs == 1 && trials->clock->now_ns;
    double for_reads = (lone_run_will_do ? READS_IN_LONE_RUN : READS_IN_BATCH) *
                       host_clock_read_cost(trials->clock);
    double for_ticks = TICKS_IN_BATCH * fmax(trials->tick_ns, trials->blur_ns);
    return for_reads > for_ticks ? for_reads : for_ticks;
}

static void grow(batch_size *size, double factor)
{
    const double fastest_growth = 8;
    double runs = size->runs * (factor < fastest_growth ? factor : fastest_growth) + 1;
    size->runs = runs < MAX_RUNS ? (uint32_t)runs : MAX_RUNS;
}

int batch_run(batcher *trials, batch_size *size, const kpick_target *target, sample *taken)
{
    uint64_t unseen_since_ns = 0;
    size->runs = size->runs ? size->runs : 1;
    for (;;) {
        int code = run_batch(trials, size, target, taken);
        if (code != 0)
            return code;
        size->was_stalled |= taken->quality == SAMPLE_STALLED;
        if (size->invisible || !sample_is_possible(*taken))
            break;

        if (taken->elapsed_ns == 0) {
            unseen_since_ns = unseen_since_ns ? unseen_since_ns : monotonic_ns();
            size->invisible = size->runs >= MAX_UNSEEN_RUNS ||
                              monotonic_ns() - unseen_since_ns > STOPPED_CLOCK_NS;
            trials->missed_a_run = !size->invisible;
            if (size->invisible)
                size->runs = 1;
            else
                grow(size, 2);
            continue;
        }

        learn_tick(trials, size, (uint64_t)taken->elapsed_ns);
        double needed_ns = interval_needed_ns(trials, size);
        if (sample_cost(*taken) >= 0.75 * needed_ns || size->runs == MAX_RUNS)
            break;
        grow(size, needed_ns / (sample_cost(*taken) + trials->tick_ns / 2));
    }
    /* Left in, one reading would weigh more on a lone run than on a batch. */
    double read_cost_ns = host_clock_read_cost(trials->clock);
    if (!trials->reset && sample_cost(*taken) > 2 * read_cost_ns)
        taken->elapsed_ns -= read_cost_ns;
    taken->runs = size->runs;
    taken->elapsed_ns /= size->runs;
    taken->stalled_ns /= size->runs;
    return 0;
}
