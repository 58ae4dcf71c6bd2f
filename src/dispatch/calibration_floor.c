#include "dispatch/calibration_floor.h"

#include <math.h>

#include "dispatch/calibration_list.h"
#include "dispatch/lineup.h"
#include "race/steps.h"

enum {
    STEPS_IN_FLOOR = 50, /* a step is then the 2% that makes a tie */
    JITTERS_IN_FLOOR = 10,
    READS_IN_FLOOR = 10,
    CALLS_IN_FLOOR = 10,   /* where code lies in memory moves a call by a fifth */
    LAUNCHES_IN_FLOOR = 2, /* below it, a run is more launch than work */
};

/* Until a device is calibrated, no launch is taken to be quicker than these. */
static const double LEAST_LAUNCH_NS = 1000;
static const double LEAST_WALL_LAUNCH_NS = 4000;

int run_nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

static double time_empty_calls(const host_clock *clock, int calls)
{
    static int (*volatile const run)(void *, const kpick_launch *) = run_nothing;
    double least_ns = HUGE_VAL;
    for (int round = 0; round < 4; round++) {
        uint64_t start_ns = host_clock_now(clock);
        for (int i = 0; i < calls; i++)
            run(NULL, NULL);
        least_ns = fmin(least_ns, (double)(host_clock_now(clock) - start_ns));
    }
    return least_ns;
}

double empty_call_ns(const host_clock *clock)
{
    enum { CALLS = 1024 };
    return fmax(0, time_empty_calls(clock, CALLS) - time_empty_calls(clock, 0)) / CALLS;
}

static clock_limits system_limits(void)
{
    static host_clock system_clock = {.read_cost_ns = -1};
    static _Atomic double call_ns = -1;
    if (call_ns < 0)
        call_ns = empty_call_ns(&system_clock);
    return (clock_limits){.resolution_ns = host_clock_tick(&system_clock),
                          .read_ns = host_clock_read_cost(&system_clock),
                          .launch_ns = call_ns};
}

clock_limits quick_clock_limits(const kpick_op *op, timing method)
{
    if (method.clock == TIMED_BY_EVENTS)
        return (clock_limits){.resolution_ns = op->device->info.event_resolution_ns,
                              .launch_ns = LEAST_LAUNCH_NS,
                              .on_device = true};
    if (op->device)
        return (clock_limits){.launch_ns = LEAST_WALL_LAUNCH_NS, .on_device = true};
    const host_clock *clock = &op->context->clock;
    return clock->now_ns ? (clock_limits){.read_ns = fmax(0, (double)clock->read_cost_ns)}
                         : system_limits();
}

clock_limits clock_limits_from(const kpick_calibration *known, bool on_device)
{
    return (clock_limits){.resolution_ns = known->resolution_ns,
                          .jitter_ns = known->jitter_ns,
                          .read_ns = on_device ? 0 : known->clock_cost_ns,
                          .launch_ns = known->launch_ns,
                          .on_device = on_device};
}

static clock_limits clock_limits_of(const kpick_op *op, timing method)
{
    const kpick_calibration *known = calibration_find(op->context, op->device);
    if (!known)
        return quick_clock_limits(op, method);
    return method.clock == TIMED_BY_SYNCHRONISED_WALL
               ? (clock_limits){.launch_ns = known->wall_launch_ns, .on_device = true}
               : clock_limits_from(known, op->device != NULL);
}

double clock_floor_ns(clock_limits limits, double runs)
{
    double interval_ns =
        fmax(STEPS_IN_FLOOR * limits.resolution_ns,
             fmax(JITTERS_IN_FLOOR * limits.jitter_ns, READS_IN_FLOOR * limits.read_ns));
    double apart_ns = limits.keeps_a_read ? READS_IN_RUN_APART * limits.read_ns : 0;
    return fmax(fmax(interval_ns / runs, apart_ns),
                (limits.on_device ? LAUNCHES_IN_FLOOR : CALLS_IN_FLOOR) * limits.launch_ns);
}

/* A coarse clock shows its step in one impl's lone runs. Also gives the runs in its last batch. */
static double step_in_history(const shape_record *record, const candidate *who, double *runs)
{
    clock_steps steps = {0};
    uint64_t latest_ns = 0;
    bool has_latest = false;
    const race_story *story = record->story;
    for (uint32_t i = 0; story && i < story->row_count; i++) {
        const race_entry *entry = &story_rows(story)[i];
        if (entry->news != TOLD_SAMPLE ||
            story->entrants[entry->entrant].impl != who->impl->index || entry->warmup ||
            !sample_is_possible(entry->taken))
            continue;
        *runs = fmax(1, entry->taken.runs);
        uint64_t interval_ns = (uint64_t)round(entry->taken.elapsed_ns * *runs);
        steps_note(&steps, interval_ns, has_latest ? latest_ns : interval_ns);
        latest_ns = interval_ns;
        has_latest = true;
    }
    return steps.seen ? (double)steps.divisor_ns : 0;
}

bool decision_is_below_floor(const shape_record *record, double *floor_ns)
{
    shape_decision now = record->in_force;
    *floor_ns = 0;
    if (record->op->context->frozen ||
        (now.source != KPICK_SOURCE_RACED && now.source != KPICK_SOURCE_CACHED))
        return false;

    /* The cache does not say whether runs were batched, so it has the benefit of the doubt. */
    double runs = HUGE_VAL;
    clock_limits limits = clock_limits_of(record->op, record->method);
    limits.keeps_a_read = record->op->reset != NULL;
    if (now.source == KPICK_SOURCE_RACED)
        limits.resolution_ns =
            fmax(limits.resolution_ns, step_in_history(record, now.winner, &runs));
    *floor_ns = clock_floor_ns(limits, runs);

    /* Events hold none of the host's work, so a gap of several steps is real at any size. */
    double most_ns = *floor_ns;
    if (record->method.clock == TIMED_BY_EVENTS)
        most_ns = fmin(most_ns, fmax(LAUNCHES_IN_FLOOR * limits.launch_ns,
                                     now.winner->report.estimate_ns +
                                         4 * (limits.resolution_ns + limits.jitter_ns) / runs));
    size_t below = 0;
    for (const candidate *each = record->candidates; each; each = each->next)
        below +=
            !each->failure_code && each->report.samples > 0 && each->report.estimate_ns <= most_ns;
    return below > 1 && now.winner->report.estimate_ns <= *floor_ns;
}
