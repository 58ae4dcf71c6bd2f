#include "evidence/calibration_probe.h"

#include <math.h>
#include <time.h>

#include "dispatch/calibration_floor.h"
#include "measure/device_run.h"
#include "measure/stall.h"
#include "race/steps.h"
#include "support/quantile.h"

enum { MOST_SAMPLES = 201, LEAST_SAMPLES = 3, MOST_UNITS = 1 << 22, MOST_DEVICE_UNITS = 1 << 20 };

/* A calibration has about ten steps. */
static const double STEP_NS = 50e6;

typedef enum { NOTHING, WORK, WORK_BY_WALL } subject;

typedef struct {
    host_clock *clock;
    const kpick_calibrate_options *options;
    uint64_t units;
    filler_need need;
    kpick_status status; /* the first failure, after which nothing runs */
    bool has_counter, saw_stall;
} probe;

static int run_work(void *args, const kpick_launch *launch)
{
    const probe *self = args;
    const kpick_calibrate_options *options = self->options;
    if (options->work)
        return options->work(self->units, launch->stream, options->user);
    uint64_t value = 1;
    for (uint64_t i = 0; i < self->units; i++) {
        value = value * 3 + i;
        __asm__ volatile("" : "+r"(value));
    }
    return 0;
}

/* Each device can fill its stream, or else flush. */
static int run_own_work(void *args, const kpick_launch *launch)
{
    probe *self = args;
    kpick_device *device = self->options->device;
    const device_pass pass = {.stream = launch->stream};
    enum { UNIT_NS = 100 };
    if (device->table->fill &&
        device->table->fill(device, &pass, UNIT_NS * (double)self->units) > 0)
        return 0;
    for (uint64_t i = 0; i < self->units && self->status == KPICK_OK; i++)
        self->status = device->table->flush_l2(device, &pass);
    return 0;
}

static run_result run_on_device(probe *self, subject what)
{
    kpick_device *device = self->options->device;
    kpick_target target = {.run = what == NOTHING       ? run_nothing
                                  : self->options->work ? run_work
                                                        : run_own_work};
    device_run run = {.device = device,
                      .stream = device->stream,
                      .target = &target,
                      .args = self,
                      .clock = self->clock,
                      .need = &self->need};
    return what == WORK_BY_WALL || device->info.event_resolution_ns == 0
               ? device_run_by_wall(&run)
               : device_run_by_events(&run, NULL);
}

static run_result run_on_host(probe *self, subject what)
{
    stopwatch timer;
    stopwatch_start(&timer, self->clock, false);
    int code = what == NOTHING ? 0 : run_work(self, &(kpick_launch){0});
    return (run_result){.taken = stopwatch_stop(&timer), .code = code, .measured = true};
}

/* Negative if there is no sample. */
static double time_once(probe *self, subject what)
{
    if (self->status != KPICK_OK)
        return -1;
    run_result result = self->options->device ? run_on_device(self, what) : run_on_host(self, what);
    if (result.status != KPICK_OK)
        self->status = result.status;
    else if (result.code != 0)
        self->status = error_set(KPICK_ERROR_IMPL_FAILED,
                                 "the work for calibration failed with code %d", result.code);
    self->has_counter |= result.taken.quality == SAMPLE_CLEAN;
    self->saw_stall |= result.taken.quality == SAMPLE_STALLED;
    /* Events that show no time at all are a finding here. */
    return result.measured && result.taken.elapsed_ns >= 0 ? sample_cost(result.taken) : -1;
}

static bool has_time(const probe *self, uint64_t start_ns)
{
    return self->status == KPICK_OK &&
           (double)(int64_t)(host_clock_now(self->clock) - start_ns) < STEP_NS;
}

typedef struct {
    double median, range; /* the interquartile one */
} scatter;

static scatter time_often(probe *self, subject what, size_t most)
{
    double times[MOST_SAMPLES];
    size_t count = 0;
    uint64_t start_ns = host_clock_now(self->clock);
    for (size_t i = 0; i < most && (i < LEAST_SAMPLES || has_time(self, start_ns)); i++) {
        times[count] = time_once(self, what);
        count += times[count] >= 0;
    }
    if (count == 0)
        return (scatter){0};
    sort_values(times, count);
    return (scatter){sorted_quantile(times, count, 0.5),
                     sorted_quantile(times, count, 0.75) - sorted_quantile(times, count, 0.25)};
}

/* Intervals of many lengths share no divisor but the clock's step. A clock that is steered has no
 * exact step, but if it is coarse it misses some work altogether. */
static double measure_resolution(probe *self)
{
    enum { INTERVALS = 40, INTERVALS_TO_TRUST = 8 };
    clock_steps steps = {0};
    double shortest_ns = 0;
    bool missed_work = false;
    uint64_t start_ns = host_clock_now(self->clock);
    self->units = 1;
    int seen = 0;
    while (seen < INTERVALS && self->units < MOST_UNITS && has_time(self, start_ns)) {
        double elapsed_ns = round(time_once(self, WORK));
        missed_work |= elapsed_ns == 0;
        self->units += elapsed_ns > 0 ? 1 : 1 + self->units / 4;
        if (elapsed_ns <= 0)
            continue;
        seen++;
        steps_note(&steps, (uint64_t)elapsed_ns, (uint64_t)elapsed_ns);
        shortest_ns = seen == 1 ? elapsed_ns : fmin(shortest_ns, elapsed_ns);
    }
    if (missed_work)
        return shortest_ns;
    return seen < INTERVALS_TO_TRUST ? 0 : (double)steps.divisor_ns;
}

/* Grows the units until a run takes about this long, and gives what it does take. */
static double fit_units(probe *self, double wanted_ns)
{
    double most = self->options->device ? MOST_DEVICE_UNITS : MOST_UNITS;
    uint64_t start_ns = host_clock_now(self->clock);
    for (;;) {
        double took_ns = time_often(self, WORK, LEAST_SAMPLES).median;
        if (took_ns > 0.8 * wanted_ns || (double)self->units >= most || !has_time(self, start_ns))
            return took_ns;
        double growth = took_ns > wanted_ns / 8 ? wanted_ns / took_ns : 8;
        self->units = (uint64_t)fmin(most, ceil((double)self->units * growth));
    }
}

static void measure_noise(probe *self, kpick_calibration *out)
{
    self->units = 1;
    for (size_t i = 0; i < KPICK_NOISE_POINTS; i++) {
        double wanted_ns = 1000 * pow(10, (double)i);
        double took_ns = fit_units(self, wanted_ns);
        if (took_ns < wanted_ns / 3 || (took_ns > 3 * wanted_ns && i + 1 < KPICK_NOISE_POINTS))
            continue;
        scatter found = time_often(self, WORK, MOST_SAMPLES);
        out->noise_at_ns[i] = found.median;
        out->noise[i] = found.median > 0 ? found.range / found.median : 0;
    }
}

static kpick_stall_evidence judge_counter(const probe *self)
{
    if (!self->has_counter && !self->saw_stall)
        return KPICK_STALLS_ABSENT;
    /* A thread that wakes has to wait for its CPU, however briefly. */
    uint64_t total_ns = 0;
    bool is_systems = !self->clock->stalled_ns;
    for (int i = 0; is_systems && i < 10 && stall_total_ns(&total_ns) && total_ns == 0; i++)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return self->saw_stall || total_ns > 0 ? KPICK_STALLS_WORK : KPICK_STALLS_UNTESTED;
}

static void measure_launch(probe *self, kpick_calibration *out)
{
    const kpick_device *device = self->options->device;
    /* The first run may compile, or allocate what a flush writes. */
    self->units = 1;
    time_once(self, WORK);
    self->units = 0;
    out->clock_cost_ns = time_often(self, NOTHING, MOST_SAMPLES).median;
    scatter empty = time_often(self, WORK, MOST_SAMPLES);
    out->jitter_ns = empty.range;
    out->launch_ns = device ? empty.median : empty_call_ns(self->clock);
    out->wall_launch_ns =
        device ? time_often(self, WORK_BY_WALL, MOST_SAMPLES).median : out->launch_ns;
}

kpick_status calibration_measure(host_clock *clock, const kpick_calibrate_options *options,
                                 kpick_calibration *out)
{
    probe self = {.clock = clock, .options = options};
    *out = (kpick_calibration){.struct_size = sizeof *out};
    measure_launch(&self, out);
    bool by_events = options->device && options->device->info.event_resolution_ns > 0;
    double stated_ns =
        by_events ? options->device->info.event_resolution_ns : host_clock_tick(clock);
    out->resolution_ns = fmax(stated_ns, measure_resolution(&self));
    measure_noise(&self, out);
    out->stall_evidence = judge_counter(&self);

    clock_limits limits = clock_limits_from(out, options->device != NULL);
    out->floor_ns = clock_floor_ns(limits, 1);
    out->batched_floor_ns = clock_floor_ns(limits, !options->device ? HUGE_VAL
                                                   : by_events      ? DEVICE_MAX_BATCH
                                                                    : 1);
    return self.status;
}
