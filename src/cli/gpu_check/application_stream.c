/* Streams and graphs, whose functions differ between CUDA and HIP only in name. */
#include <kpick/cuda.h>
#include <kpick/hip.h>

#include "cli/gpu_check/application.h"

/* The strictest mode: an event query from any thread breaks the capture. */
enum { CAPTURE_MODE_GLOBAL = 0 };

typedef struct {
    const char *begin_capture, *end_capture, *instantiate, *launch, *destroy_graph,
        *destroy_executable;
} graph_names;

static const graph_names cuda_names = {
    "cuStreamBeginCapture_v2", "cuStreamEndCapture", "cuGraphInstantiateWithFlags",
    "cuGraphLaunch",           "cuGraphDestroy",     "cuGraphExecDestroy"};
static const graph_names hip_names = {
    "hipStreamBeginCapture", "hipStreamEndCapture", "hipGraphInstantiateWithFlags",
    "hipGraphLaunch",        "hipGraphDestroy",     "hipGraphExecDestroy"};

typedef struct {
    kpick_device *device;
    void *stream;
    const graph_names *names;
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **executable, void *graph, unsigned long long flags);
    int (*launch)(void *executable, void *stream);
    int (*destroy_graph)(void *graph);
    int (*destroy_executable)(void *executable);
    bool captured;
    void *graph, *executable;
} stream_state;

static kpick_status enter_cuda(stream_state *self)
{
    static const char PUSH[] = "cuCtxPushCurrent_v2";
    int (*push)(void *context) = NULL;
    kpick_cuda_handles handles = {.struct_size = sizeof handles};
    kpick_status status = kpick_cuda_handles_of(self->device, &handles);
    self->stream = handles.stream;
    self->names = &cuda_names;
    status = status ? status : find_driver_function(self->device, PUSH, &push);
    return status ? status : driver_status(PUSH, push(handles.context));
}

static kpick_status enter_hip(stream_state *self)
{
    static const char SET[] = "hipSetDevice";
    int (*set)(int device) = NULL;
    kpick_hip_handles handles = {.struct_size = sizeof handles};
    kpick_status status = kpick_hip_handles_of(self->device, &handles);
    self->stream = handles.stream;
    self->names = &hip_names;
    status = status ? status : find_driver_function(self->device, SET, &set);
    return status ? status : driver_status(SET, set((int)handles.device));
}

static kpick_status open_streams(void *state, kpick_device *device)
{
    stream_state *self = state;
    self->device = device;
    return kpick_device_describe(device)->arch == KPICK_ARCH_CUDA ? enter_cuda(self)
                                                                  : enter_hip(self);
}

static kpick_status find_graph_functions(stream_state *self)
{
#define FIND(member) find_driver_function(self->device, self->names->member, &self->member)
    kpick_status status = FIND(begin_capture);
    status = status ? status : FIND(end_capture);
    status = status ? status : FIND(instantiate);
    status = status ? status : FIND(launch);
    status = status ? status : FIND(destroy_graph);
    return status ? status : FIND(destroy_executable);
}

#define CALL(member, ...) driver_status(self->names->member, self->member(__VA_ARGS__))

static void drop_graph(void *state)
{
    stream_state *self = state;
    if (self->executable)
        self->destroy_executable(self->executable);
    if (self->graph)
        self->destroy_graph(self->graph);
    self->graph = self->executable = NULL;
}

static kpick_status begin(void *state, bool captured, void **stream)
{
    stream_state *self = state;
    drop_graph(self);
    self->captured = captured;
    *stream = self->stream;
    if (!captured)
        return KPICK_OK;
    kpick_status status = find_graph_functions(self);
    return status ? status : CALL(begin_capture, self->stream, CAPTURE_MODE_GLOBAL);
}

static kpick_status end(void *state)
{
    stream_state *self = state;
    if (!self->captured)
        return KPICK_OK;
    kpick_status status = CALL(end_capture, self->stream, &self->graph);
    return status ? status : CALL(instantiate, &self->executable, self->graph, 0);
}

static kpick_status run(void *state)
{
    stream_state *self = state;
    kpick_status status = self->captured ? CALL(launch, self->executable, self->stream) : KPICK_OK;
    return status ? status : kpick_device_wait(self->device, self->stream, 0);
}

const application_table stream_application = {
    .state_size = sizeof(stream_state),
    .open = open_streams,
    .close = drop_graph,
    .begin = begin,
    .end = end,
    .run = run,
};
