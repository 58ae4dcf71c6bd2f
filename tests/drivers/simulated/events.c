#include "drivers/simulated/engine.h"

static event *event_find(void *handle)
{
    engine.counts.event_calls++;
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)engine.events;
    if (offset < sizeof engine.events && offset % sizeof(event) == 0 && ((event *)handle)->live)
        return handle;
    violation(INVALID_HANDLE, "an event that does not exist");
    return NULL;
}

int event_create(void **handle, unsigned flags)
{
    engine.counts.event_calls++;
    for (size_t i = 0; i < MAX_EVENTS && !engine.settings.refuses_events; i++)
        if (!engine.events[i].live) {
            engine.events[i] =
                (event){.live = true, .untimed = flags & EVENT_UNTIMED, .device = current_device()};
            engine.counts.created_events++;
            engine.counts.live_events++;
            engine.counts.live_resources++;
            *handle = &engine.events[i];
            return OK;
        }
    return OUT_OF_MEMORY;
}

int event_destroy(void *handle)
{
    event *found = event_find(handle);
    if (!found)
        return INVALID_HANDLE;
    found->live = false;
    engine.counts.live_events--;
    engine.counts.live_resources--;
    return OK;
}

int event_record(void *handle, void *stream_handle)
{
    event *found = event_find(handle);
    stream *on;
    int code = found ? stream_accept_work(stream_handle, &on) : INVALID_HANDLE;
    if (code != OK)
        return code;
    if (found->device != on->device)
        return violation(INVALID_HANDLE, "an event and a stream of different devices");
    *found = (event){.live = true,
                     .recorded = true,
                     .untimed = found->untimed,
                     .device = on->device,
                     .on = on,
                     .generation = on->generation};
    engine.counts.untimed_records += found->untimed;
    clock_spend(engine.settings.record_ns);
    found->captured = on->capture != CAPTURE_NONE;
    found->time_ns = found->captured ? 0 : timeline_append(on, 0);
    return OK;
}

static int poll_event(event *polled)
{
    if (polled->captured)
        return violation(CAPTURED_EVENT, "reading an event that was captured");
    if (polled->time_ns > engine.now_ns)
        clock_poll(polled);
    if (engine.devices[polled->device].fault)
        return engine.devices[polled->device].fault;
    return polled->time_ns > engine.now_ns ? NOT_READY : OK;
}

int event_query(void *handle, bool ignores_relaxed_mode)
{
    event *found = event_find(handle);
    int code = found ? capture_forbid(ignores_relaxed_mode) : INVALID_HANDLE;
    return code == OK ? poll_event(found) : code;
}

int event_look_at_stream(void *handle)
{
    const event *found = event_find(handle);
    if (!found || !found->on)
        return found ? OK : INVALID_HANDLE;
    if (found->generation != found->on->generation)
        return violation(UNKNOWN, "a query that reads a stream after its destruction");
    if (found->on->capture != CAPTURE_ACTIVE)
        return OK;
    found->on->capture = CAPTURE_BROKEN;
    return violation(CAPTURED_EVENT, "a query of an event whose stream is being captured");
}

static double timer_reading_ns(const event *of)
{
    uint64_t step_ns = engine.settings.timer_step_ns;
    return (double)(step_ns ? of->time_ns / step_ns * step_ns : of->time_ns);
}

int event_elapsed(float *milliseconds, void *start, void *stop)
{
    event *first = event_find(start), *last = event_find(stop);
    if (!first || !last || !first->recorded || !last->recorded || first->device != last->device)
        return violation(INVALID_HANDLE, "the time between events that were not both recorded");
    if (first->untimed || last->untimed)
        return violation(INVALID_HANDLE, "the time between events that have timing off");
    int code = poll_event(last);
    if (code == OK)
        code = poll_event(first);
    if (code == OK)
        *milliseconds = (float)((timer_reading_ns(last) - timer_reading_ns(first)) / 1e6);
    return code;
}
