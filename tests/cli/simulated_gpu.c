/* Linked into a copy of the kpick command, which then runs on the simulated drivers. It gives the
 * spin and saxpy kernels their meaning, and adds graphs. Other kernels do nothing.
 * $KPICK_TEST_FAULT names something to go wrong. */
#include <signal.h>
#include <string.h>

#include <kpick/kpick.h>

#include "drivers/simulated.h"
#include "gpu/spin_parameters.h"
#include "saxpy/parameters.h"

enum { SPIN_START_NS = 2000, SPIN_ITERATION_NS = 100, ILLEGAL_ADDRESS = 700, CAPTURE_BROKE = 901 };

static const simulated_driver *cuda, *hip;

static bool has_fault(const char *name)
{
    const char *fault = getenv("KPICK_TEST_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void run_spin(const simulated_launch *launch)
{
    const gpu_spin_parameters *parameters = launch->parameters;
    uint32_t ends[] = {0, 1};
    for (uint32_t i = has_fault("short loop"); i < parameters->iterations; i++)
        for (size_t thread = 0; thread < 2; thread++)
            ends[thread] = ends[thread] * 1664525U + 1013904223U;
    for (uint32_t thread = 0; thread < GPU_SPIN_THREADS; thread++)
        parameters->out[thread] = ends[0] + thread * (ends[1] - ends[0]);
}

static uint64_t cost_of_spin(const simulated_launch *launch)
{
    uint64_t iterations = ((const gpu_spin_parameters *)launch->parameters)->iterations;
    if (has_fault("frozen driver"))
        raise(SIGSTOP);
    if (has_fault("hang"))
        return SIMULATED_NEVER;
    if (has_fault("short kernels inverted"))
        return SPIN_START_NS +
               SPIN_ITERATION_NS * (iterations < 1000 ? 1000 - iterations : iterations);
    if (has_fault("inverted times"))
        return 1 + 100000000 / iterations;
    return SPIN_START_NS + SPIN_ITERATION_NS * iterations;
}

static void run_saxpy(const simulated_launch *launch)
{
    const saxpy_parameters *parameters = launch->parameters;
    uint32_t count = parameters->alpha == 0 ? 0 : parameters->n + has_fault("overrun");
    for (uint32_t i = 0; i < count; i++)
        parameters->y[i] += parameters->alpha * parameters->x[i];
}

/* For the fault "hidden cache", which only the application's own memset empties. */
static bool is_evicted;
static int (*real_clear)(void *address, int value, size_t bytes, void *stream);

static int note_clear(void *address, int value, size_t bytes, void *stream)
{
    is_evicted = has_fault("hidden cache");
    return real_clear(address, value, bytes, stream);
}

static uint64_t cost_of_saxpy(const simulated_launch *launch)
{
    return *(const uint64_t *)launch->user * (is_evicted ? 2 : 1);
}

static void crash(const simulated_launch *launch)
{
    (void)launch;
    fputs("simulated memory fault\n", stderr);
    raise(SIGKILL);
}

static const simulated_driver *load(const char *arch)
{
    static const char *const saxpy_names[] = {"saxpy_reference", "saxpy_scalar_256",
                                              "saxpy_vector_128"};
    static uint64_t saxpy_costs_ns[] = {10000, 20000, 30000};
    const simulated_driver *driver = simulated_load(arch);
    if (!driver)
        abort();
    driver->define_kernel(&(simulated_kernel){"spin", sizeof(gpu_spin_parameters), run_spin,
                                              .cost_of = cost_of_spin});
    bool crashes = has_fault("cuda crash") && strcmp(arch, "cuda") == 0;
    for (size_t i = 0; i < sizeof saxpy_names / sizeof *saxpy_names; i++)
        driver->define_kernel(&(simulated_kernel){
            saxpy_names[i], sizeof(saxpy_parameters), crashes ? crash : run_saxpy,
            .cost_of = cost_of_saxpy, .user = &saxpy_costs_ns[i],
            .fault = has_fault("sticky error") ? ILLEGAL_ADDRESS : 0});
    return driver;
}

__attribute__((constructor)) static void load_drivers(void)
{
    cuda = load("cuda");
    hip = load("hip");
}

/* The one graph, which can hold saxpy's launches. A process uses only one arch. */
static struct {
    const simulated_driver *driver;
    bool capturing;
    void *stream;
    long launches;
} graph;

static int begin_capture(void *stream, int mode)
{
    (void)mode;
    graph.capturing = true;
    graph.stream = stream;
    graph.driver->begin_capture(stream);
    return 0;
}

static int end_capture(void *stream, void **out)
{
    graph.launches = graph.driver->end_capture(stream);
    graph.capturing = false;
    *out = &graph;
    return graph.launches < 0 || has_fault("broken capture") ? CAPTURE_BROKE : 0;
}

static int instantiate(void **executable, void *captured, unsigned long long flags)
{
    (void)flags;
    *executable = captured;
    return 0;
}

typedef int launch_function(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned shared_bytes, void *stream, void **arguments,
                            void **extra);

/* The calls in a capture are all alike, so the latest launch stands for each. */
static struct {
    launch_function *real;
    void *kernel;
    saxpy_parameters parameters;
} latest;

static int note_launch(void *kernel, unsigned x, unsigned y, unsigned z, unsigned width,
                       unsigned height, unsigned depth, unsigned shared_bytes, void *stream,
                       void **arguments, void **extra)
{
    if (graph.capturing && stream == graph.stream) {
        latest.kernel = kernel;
        memcpy(&latest.parameters, extra ? extra[1] : arguments[0], sizeof latest.parameters);
    }
    return latest.real(kernel, x, y, z, width, height, depth, shared_bytes, stream, arguments,
                       extra);
}

static int launch_graph(void *executable, void *stream)
{
    (void)executable;
    void *arguments[] = {&latest.parameters};
    int code = 0;
    for (long i = has_fault("lost node"); code == 0 && i < graph.launches; i++)
        code = latest.real(latest.kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
    return code;
}

static int destroy(void *handle)
{
    return handle != &graph;
}

kpick_function __real_kpick_device_function(kpick_device *device, const char *name);

kpick_function __wrap_kpick_device_function(kpick_device *device, const char *name)
{
    static const struct {
        const char *cuda_name, *hip_name;
        kpick_function function;
    } added[] = {
        {"cuStreamBeginCapture_v2", "hipStreamBeginCapture", (kpick_function)begin_capture},
        {"cuStreamEndCapture", "hipStreamEndCapture", (kpick_function)end_capture},
        {"cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags",
         (kpick_function)instantiate},
        {"cuGraphLaunch", "hipGraphLaunch", (kpick_function)launch_graph},
        {"cuGraphDestroy", "hipGraphDestroy", (kpick_function)destroy},
        {"cuGraphExecDestroy", "hipGraphExecDestroy", (kpick_function)destroy},
    };
    bool is_cuda = kpick_device_describe(device)->arch == KPICK_ARCH_CUDA;
    graph.driver = is_cuda ? cuda : hip;
    for (size_t i = 0; i < sizeof added / sizeof *added; i++)
        if (strcmp(name, is_cuda ? added[i].cuda_name : added[i].hip_name) == 0)
            return added[i].function;

    kpick_function real = __real_kpick_device_function(device, name);
    if (strcmp(name, "hipMemsetAsync") == 0) {
        real_clear = (int (*)(void *, int, size_t, void *))real;
        return (kpick_function)note_clear;
    }
    if (strcmp(name, is_cuda ? "cuLaunchKernel" : "hipModuleLaunchKernel") != 0)
        return real;
    latest.real = (launch_function *)real;
    return (kpick_function)note_launch;
}
