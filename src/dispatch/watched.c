#include "dispatch/watched.h"

#include <stdlib.h>

#include "race/watch.h"
#include "support/random.h"
#include "support/text.h"

enum { COUNTER_BITS = 6, COUNTERS = 1 << COUNTER_BITS, CACHE_LINE = 64 };

/* Threads hash to a counter, so they seldom share one; if they do, only the period suffers. */
struct watch_counter {
    _Alignas(CACHE_LINE) atomic_uint calls_to_skip;
};

struct watched {
    route way;
    struct watch_counter *counters;
    bool started;
    uint64_t random;
    watch state;
};

static inline atomic_uint *counter_for_thread(const struct watched *watched)
{
#if (defined(__clang__) && __clang_major__ >= 14) || __GNUC__ >= 11
    uint64_t thread = (uintptr_t)__builtin_thread_pointer();
#else
    uint64_t thread = (uintptr_t)pthread_self();
#endif
    return &watched->counters[thread * 0x9E3779B97F4A7C15 >> (64 - COUNTER_BITS)].calls_to_skip;
}

/* Random, so that the watch cannot fall into step with a pattern in the calls. */
static unsigned draw_calls_to_skip(struct watched *watched, uint32_t period)
{
    uint32_t half = period / 2;
    return period ? period - 1 - half + random_below(&watched->random, 2 * half + 1) : 0;
}

/* Returns whether the winner has drifted. */
static bool take_sample(struct watched *watched, sample taken, double read_cost_ns)
{
    candidate *winner = watched->way.runner;
    shape_record *record = winner->record;
    winner->was_stalled |= taken.quality == SAMPLE_STALLED;
    if (record->measured.winner != winner || record->rerace_due || record->stale)
        return false;
    if (!watched->started) {
        /* A lone timed call finds the clock's code cold, and kpick_tune's batches never pay it. */
        const double readings_of_slack = 16;
        watched->state = watch_start(winner->report.estimate_ns, winner->surcharge_ns,
                                     readings_of_slack * read_cost_ns);
        watched->started = true;
    }
    if (!watch_add(&watched->state, taken))
        return false;
    winner->surcharge_ns = watched->state.surcharge_ns;
    record->rerace_due = true;
    record_publish(record);
    return true;
}

__attribute__((noinline)) static int run_timed(void *args, struct watched *watched)
{
    const candidate *winner = watched->way.runner;
    kpick_op *op = winner->record->op;
    pthread_mutex_lock(op->lock);
    bool check_threads = winner->was_stalled;
    unsigned skip = draw_calls_to_skip(watched, op->policy.watch_every);
    pthread_mutex_unlock(op->lock);
    atomic_store_explicit(counter_for_thread(watched), skip, memory_order_relaxed);

    double read_cost_ns = host_clock_read_cost(&op->context->clock);
    stopwatch timer;
    stopwatch_start(&timer, &op->context->clock, check_threads);
    int code = winner->direct.target.run(args, &winner->direct.target.launch);
    sample taken = stopwatch_stop(&timer);
    if (code != 0)
        return code;

    pthread_mutex_lock(op->lock);
    bool drifted = take_sample(watched, taken, read_cost_ns);
    pthread_mutex_unlock(op->lock);
    if (drifted)
        log_message(&op->context->log, KPICK_LOG_INFO, "%s %s: \"%s\" has drifted, and races again",
                    RECORD_LABEL(winner->record), winner->impl->desc.name);
    return 0;
}

static int run_watched(void *args, const kpick_launch *launch)
{
    struct watched *watched = launch->user;
    atomic_uint *counter = counter_for_thread(watched);
    unsigned skip = atomic_load_explicit(counter, memory_order_relaxed);
    if (__builtin_expect(skip == 0, 0))
        return run_timed(args, watched);
    atomic_store_explicit(counter, skip - 1, memory_order_relaxed);
    const kpick_target *target = &watched->way.runner->direct.target;
    return target->run(args, &target->launch);
}

bool watched_prepare_op(kpick_op *op)
{
    if (!op->watch_counters)
        op->watch_counters = aligned_alloc(CACHE_LINE, COUNTERS * sizeof *op->watch_counters);
    for (size_t i = 0; op->watch_counters && i < COUNTERS; i++)
        op->watch_counters[i].calls_to_skip = 0;
    return op->watch_counters != NULL;
}

const route *watched_route(candidate *winner)
{
    const kpick_op *op = winner->record->op;
    if (!op->policy.watch_every)
        return &winner->direct;
    if (!winner->watched) {
        struct watched *made = calloc(1, sizeof *made);
        if (!made)
            return &winner->direct;
        made->way = (route){{.run = run_watched, .launch.user = made}, winner};
        made->counters = op->watch_counters;
        made->random = op->context->seed;
        winner->watched = made;
    }
    return &winner->watched->way;
}

void watched_restart(candidate *winner)
{
    if (winner->watched)
        winner->watched->started = false;
}
