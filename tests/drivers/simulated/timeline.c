/* The virtual clock, and when queued work ends. */
#include <string.h>

#include "drivers/simulated/engine.h"
#include "support/monotonic.h"

enum { CALL_NS = 50, DEFAULT_LAUNCH_NS = 4000, POLLS_BEFORE_JUMP = 32 };
enum { COLD_SLOWDOWN = 3, COOLING_NS = 200000000 };

struct work {
    work *next;
    uint64_t end_ns;
    int device;
    simulated_kernel meaning;
    simulated_launch launch;
    _Alignas(16) char parameters[SIMULATED_MAX_PARAMETERS];
};

static bool clock_is_real;

__attribute__((constructor)) static void choose_clock(void)
{
    const char *clock = getenv("KPICK_SIMULATED_CLOCK");
    clock_is_real = clock && strcmp(clock, "real") == 0;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void move_clock(uint64_t time_ns)
{
    engine.now_ns = later(engine.now_ns, time_ns);
    while (clock_is_real && monotonic_ns() < engine.now_ns)
        continue;
    while (engine.queued && engine.queued->end_ns <= engine.now_ns) {
        work *ended = engine.queued;
        engine.queued = ended->next;
        int *fault = &engine.devices[ended->device].fault;
        if (!*fault && ended->meaning.run)
            ended->meaning.run(&ended->launch);
        if (!*fault)
            *fault = ended->meaning.fault;
        free(ended);
    }
}

void clock_tick(void)
{
    move_clock(clock_is_real ? monotonic_ns() : engine.now_ns + CALL_NS);
}

void clock_spend(uint64_t host_ns)
{
    move_clock(engine.now_ns + host_ns);
}

void clock_spend_on_launch(void)
{
    clock_spend(engine.settings.launch_ns ? engine.settings.launch_ns : DEFAULT_LAUNCH_NS);
}

/* Polls with no launch between them are a wait. */
void clock_poll(event *polled)
{
    if (polled->launches_at_first_poll != engine.counts.launches) {
        polled->launches_at_first_poll = engine.counts.launches;
        polled->polls = 0;
    }
    if (++polled->polls != POLLS_BEFORE_JUMP)
        return;
    engine.counts.waits++;
    if (!clock_is_real && polled->time_ns != SIMULATED_NEVER)
        move_clock(polled->time_ns);
}

int clock_wait_until(uint64_t time_ns)
{
    engine.counts.waits++;
    if (time_ns == SIMULATED_NEVER)
        return violation(UNKNOWN, "a blocking call that would never return");
    move_clock(time_ns);
    return current_device() < 0 ? OK : engine.devices[current_device()].fault;
}

static uint64_t end_among_slices(uint64_t start_ns, uint64_t cost_ns)
{
    uint64_t slice_ns = engine.settings.slice_ns;
    if (slice_ns == 0)
        return start_ns + cost_ns;
    uint64_t offset_ns = (start_ns + engine.settings.slice_phase_ns) % (2 * slice_ns);
    if (offset_ns >= slice_ns) {
        start_ns += 2 * slice_ns - offset_ns;
        offset_ns = 0;
    }
    return start_ns + cost_ns + (offset_ns + cost_ns) / slice_ns * slice_ns;
}

uint64_t timeline_append(stream *on, uint64_t cost_ns)
{
    /* A device's default stream and its blocking streams wait for each other. */
    const stream *default_stream = &engine.streams[on->device];
    uint64_t start_ns = later(engine.now_ns, on->tail_ns);
    if (on->blocking)
        start_ns = later(start_ns, default_stream->tail_ns);
    for (size_t i = 0; on == default_stream && i < MAX_STREAMS; i++)
        if (engine.streams[i].blocking && engine.streams[i].device == on->device)
            start_ns = later(start_ns, engine.streams[i].tail_ns);

    bool hangs = start_ns == SIMULATED_NEVER || cost_ns == SIMULATED_NEVER;
    on->tail_ns = hangs ? SIMULATED_NEVER : end_among_slices(start_ns, cost_ns);
    return on->tail_ns;
}

static uint64_t append_work(stream *on, uint64_t cost_ns, bool follows_clock_speed)
{
    uint64_t ramp_ns = engine.settings.ramp_ns;
    if (ramp_ns == 0 || cost_ns == SIMULATED_NEVER)
        return timeline_append(on, cost_ns);
    uint64_t *busy_ns = &engine.devices[on->device].busy_ns;
    uint64_t *until_ns = &engine.devices[on->device].busy_until_ns;
    if (engine.now_ns > COOLING_NS && engine.now_ns - COOLING_NS > *until_ns)
        *busy_ns = 0;
    if (follows_clock_speed && *busy_ns < ramp_ns)
        cost_ns += cost_ns * (COLD_SLOWDOWN - 1) * (ramp_ns - *busy_ns) / ramp_ns;
    *busy_ns += cost_ns;
    return *until_ns = timeline_append(on, cost_ns);
}

int timeline_queue(stream *on, const simulated_kernel *meaning, simulated_launch launch,
                   size_t parameter_size)
{
    work *added = calloc(1, sizeof *added);
    if (!added)
        return OUT_OF_MEMORY;
    if (parameter_size > 0)
        memcpy(added->parameters, launch.parameters, parameter_size);
    added->device = on->device;
    added->meaning = *meaning;
    added->launch = launch;
    added->launch.parameters = added->parameters;
    added->launch.user = meaning->user;
    uint64_t cost_ns = meaning->cost_of ? meaning->cost_of(&added->launch) : meaning->cost_ns;
    added->end_ns = append_work(on, cost_ns, !meaning->keeps_time);
    if (!meaning->run && !meaning->fault) {
        free(added);
        return OK;
    }
    work **place = &engine.queued;
    while (*place && (*place)->end_ns <= added->end_ns)
        place = &(*place)->next;
    added->next = *place;
    *place = added;
    return OK;
}

uint64_t timeline_end_of_device(int device)
{
    uint64_t end_ns = 0;
    for (size_t i = 0; i < MAX_STREAMS; i++)
        if (engine.streams[i].device == device)
            end_ns = later(end_ns, engine.streams[i].tail_ns);
    return end_ns;
}

void timeline_clear(void)
{
    while (engine.queued) {
        work *dropped = engine.queued;
        engine.queued = dropped->next;
        free(dropped);
    }
}
