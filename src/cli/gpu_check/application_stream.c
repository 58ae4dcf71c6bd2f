/* Streams and graphs, for CUDA and HIP. */
#include <kpick/cuda.h>
#include <kpick/hip.h>

#include "cli/gpu_check/checks.h"

static void *own_stream, *own_graph, *executable;
static bool is_captured;

static void open_stream(void)
{
    kpick_cuda_handles cuda = {.struct_size = sizeof cuda};
    kpick_hip_handles hip = {.struct_size = sizeof hip};
    must(CUDA_OR_HIP(kpick_cuda_handles_of(bench.device, &cuda),
                     kpick_hip_handles_of(bench.device, &hip)));
    own_stream = CUDA_OR_HIP((void *)cuda.stream, (void *)hip.stream);
    CUDA_OR_HIP(DRIVE("cuCtxPushCurrent_v2", (void *), cuda.context),
                DRIVE("hipSetDevice", (int), (int)hip.device));
}

void begin_capture(void *stream)
{
    /* The strictest mode: an event query from any thread breaks the capture. */
    enum { MODE_GLOBAL = 0 };
    DRIVE(CUDA_OR_HIP("cuStreamBeginCapture_v2", "hipStreamBeginCapture"), (void *, int), stream,
          MODE_GLOBAL);
}

void *end_capture(void *stream)
{
    void *graph = NULL;
    DRIVE(CUDA_OR_HIP("cuStreamEndCapture", "hipStreamEndCapture"), (void *, void **), stream,
          &graph);
    return graph;
}

void destroy_graph(void *graph)
{
    DRIVE(CUDA_OR_HIP("cuGraphDestroy", "hipGraphDestroy"), (void *), graph);
}

static void drop_graph(void)
{
    if (executable)
        DRIVE(CUDA_OR_HIP("cuGraphExecDestroy", "hipGraphExecDestroy"), (void *), executable);
    if (own_graph)
        destroy_graph(own_graph);
    own_graph = executable = NULL;
}

static void *begin(bool captured)
{
    drop_graph();
    is_captured = captured;
    if (captured)
        begin_capture(own_stream);
    return own_stream;
}

/* A stream keeps its work in order. */
static void barrier(void)
{
}

static void end(void)
{
    if (!is_captured)
        return;
    own_graph = end_capture(own_stream);
    DRIVE(CUDA_OR_HIP("cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags"),
          (void **, void *, unsigned long long), &executable, own_graph, 0);
}

static void run(void)
{
    if (is_captured)
        DRIVE(CUDA_OR_HIP("cuGraphLaunch", "hipGraphLaunch"), (void *, void *), executable,
              own_stream);
    must(kpick_device_wait(bench.device, own_stream, 0));
}

const application stream_application = {open_stream, drop_graph, begin, barrier, end, run};
