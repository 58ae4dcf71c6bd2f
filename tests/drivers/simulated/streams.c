/* Streams, and the rules of capture. */
#include "drivers/simulated/engine.h"

enum { LAST_SPECIAL_HANDLE = 2 };

stream *stream_find(void *handle)
{
    if ((uintptr_t)handle <= LAST_SPECIAL_HANDLE) {
        if (current_device() < 0) {
            violation(INVALID_CONTEXT, "a default stream with no current context");
            return NULL;
        }
        stream *default_stream = &engine.streams[current_device()];
        default_stream->device = current_device();
        return default_stream;
    }
    for (size_t i = SIMULATED_DEVICES; i < MAX_STREAMS; i++)
        if (handle == &engine.streams[i] && engine.streams[i].live)
            return handle;
    violation(INVALID_HANDLE, "a stream that does not exist");
    return NULL;
}

int stream_create(void **handle, int device, bool blocking)
{
    for (size_t i = SIMULATED_DEVICES; i < MAX_STREAMS && !engine.settings.refuses_streams; i++)
        if (!engine.streams[i].live && engine.streams[i].tail_ns <= engine.now_ns) {
            engine.streams[i] = (stream){.live = true,
                                         .blocking = blocking,
                                         .device = device,
                                         .generation = engine.streams[i].generation};
            engine.counts.live_resources++;
            *handle = &engine.streams[i];
            return OK;
        }
    return OUT_OF_MEMORY;
}

int stream_destroy(void *handle)
{
    stream *found = stream_find(handle);
    if (!found || !found->live)
        return violation(INVALID_HANDLE, "destroying a stream that was not created");
    found->live = false;
    found->generation++;
    engine.counts.live_resources--;
    return OK;
}

static bool conflicts_with_capture(const stream *found)
{
    for (size_t i = 0; !found->live && i < MAX_STREAMS; i++) {
        const stream *other = &engine.streams[i];
        if (other->capture && other->blocking && other->device == found->device)
            return true;
    }
    return false;
}

static int break_captures(int code, const char *rule)
{
    for (size_t i = 0; i < MAX_STREAMS; i++)
        if (engine.streams[i].capture)
            engine.streams[i].capture = CAPTURE_BROKEN;
    return violation(code, rule);
}

int stream_capture_status(void *handle, int *status)
{
    const stream *found = stream_find(handle);
    if (!found)
        return INVALID_HANDLE;
    if (conflicts_with_capture(found))
        return CAPTURE_IMPLICIT;
    *status = found->capture;
    return engine.devices[found->device].fault;
}

int stream_accept_work(void *handle, stream **on)
{
    *on = stream_find(handle);
    if (!*on)
        return INVALID_HANDLE;
    if ((*on)->device != current_device())
        return violation(INVALID_HANDLE, "a stream whose device is not current");
    if (conflicts_with_capture(*on))
        return break_captures(CAPTURE_IMPLICIT, "the default stream used during a capture");
    return (*on)->capture == CAPTURE_BROKEN ? CAPTURE_INVALIDATED : OK;
}

int stream_synchronise(void *handle)
{
    stream *on;
    int code = stream_accept_work(handle, &on);
    if (code == OK && on->capture)
        return break_captures(CAPTURE_UNSUPPORTED, "waiting for a stream during its capture");
    if (code == OK)
        code = capture_forbid(false);
    return code == OK ? clock_wait_until(timeline_append(on, 0)) : code;
}

int capture_exchange_mode(int *mode)
{
    if (*mode < MODE_GLOBAL || *mode > MODE_RELAXED)
        return violation(INVALID_VALUE, "no such capture mode");
    int previous = thread.capture_mode;
    thread.capture_mode = *mode;
    *mode = previous;
    return OK;
}

/* For a call that the vendors class as potentially unsafe. */
int capture_forbid(bool even_if_relaxed)
{
    if (thread.capture_mode == MODE_RELAXED && !even_if_relaxed)
        return OK;
    for (size_t i = 0; i < MAX_STREAMS; i++)
        if (engine.streams[i].capture)
            return break_captures(CAPTURE_UNSUPPORTED, "an unsafe call during a capture");
    return OK;
}
