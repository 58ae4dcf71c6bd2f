/* A simulated CUDA driver and HIP runtime, for tests. They enforce the documented rules on a
 * virtual clock, and give no performance figure.
 *
 * Make a test depend on $(SIMULATED_DRIVERS). Then call simulated_load before kpick first asks for
 * the arch, or start a program with LD_LIBRARY_PATH=$(BUILD)/tests/drivers/simulated. For a program
 * that reads the real clock, KPICK_SIMULATED_CLOCK=real makes work take its cost in real time.
 * KPICK_SIMULATED_EXCLUSIVE=FILE puts CUDA in exclusive-process mode, by a lock on that file.
 *
 * There are two devices, each with one context. Device memory is host memory, but a memset
 * from the start of a buffer of 4 MiB or more only takes its time. Any image loads as a
 * module, and holds a kernel of any name. Streams do not slow each other. Time passes with each
 * call, and jumps to the end of whatever a thread keeps polling. */
#ifndef KPICK_TESTS_DRIVERS_SIMULATED_H
#define KPICK_TESTS_DRIVERS_SIMULATED_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SIMULATED_NEVER UINT64_MAX /* the cost of a kernel that hangs */
enum { SIMULATED_DEVICES = 2, SIMULATED_MAX_PARAMETERS = 256 };
/* HIP's device, like an MI300X, has a larger cache behind the L2 that it reports. */
enum { SIMULATED_L2_BYTES = 4 << 20, SIMULATED_HIDDEN_CACHE_BYTES = 256 << 20 };

/* Zero always means the default. */
typedef struct {
    uint64_t launch_ns;     /* what a launch or a memset costs the calling thread; 4 us */
    uint64_t record_ns;     /* and what recording an event does */
    uint64_t timer_step_ns; /* events read a clock that moves in such steps */
    uint64_t bytes_per_ns;  /* of a memset; 2,000 */
    /* Kernels take 3 times as long on a cold device, and speed up over this much busy time. It is
     * cold again after 200 ms idle. */
    uint64_t ramp_ns;
    /* Another process has the device for every other slice, from this time. 0: none does. */
    uint64_t slice_ns;
    uint64_t slice_phase_ns;
    int version;   /* as the vendor encodes it; CUDA 13.0 or HIP 6.3 */
    int init_code; /* what initialising gives */
    bool refuses_events, refuses_memory, refuses_streams;
    size_t most_bytes;   /* larger allocations are refused */
    int refused_modules; /* so many loads fail, as they do for another GPU's code */
} simulated_settings;

typedef struct {
    uint32_t grid[3];
    uint32_t block[3];
    const void *parameters; /* a copy of the kernel's one argument */
    void *user;
} simulated_launch;

/* The hook that gives a kernel its meaning. Without it a kernel does nothing, in 1 us and another
 * 1 us for each block. The callbacks must not call the driver. */
typedef struct {
    const char *name;      /* as given to cuModuleGetFunction; copied */
    size_t parameter_size; /* of its one argument */
    /* Optional. Does the whole grid's work, once the virtual clock reaches the kernel's end. */
    void (*run)(const simulated_launch *launch);
    uint64_t (*cost_of)(const simulated_launch *launch); /* NULL: cost_ns */
    uint64_t cost_ns;
    bool keeps_time; /* it takes its cost even on a cold device */
    int fault;       /* a sticky code, such as 700, that the device gives from the kernel's end */
    void *user;
} simulated_kernel;

/* Since the last reset. */
typedef struct {
    long violations; /* of the documented rules */
    char first_violation[160];
    long initialisations;
    long launches;      /* that were not captured */
    long event_calls;   /* of any kind */
    long waits;         /* synchronising calls, and polls that went on until the clock jumped */
    long cleared_bytes; /* by memsets */
    long flushes;       /* memsets of twice the last cache, or more */
    long filler_ns;     /* that kpick's own kernel was asked to take; it counts as no launch */
    long created_events;
    long untimed_records; /* of events with timing off */
    long live_events;     /* at this moment */
    long live_resources;  /* events, streams, allocations, modules and holds on primary contexts */
} simulated_counts;

typedef struct {
    /* Forgets every resource, kernel, fault and count. NULL: the default settings. */
    void (*reset)(const simulated_settings *settings);
    void (*configure)(const simulated_settings *settings);
    void (*define_kernel)(const simulated_kernel *kernel);
    simulated_counts (*counts)(void);
    uint64_t (*now_ns)(void *unused); /* fits kpick_context_options.now_ns */
    void (*spend)(uint64_t host_ns);
    int (*last_error)(void); /* as hipGetLastError, which clears it; 0 on CUDA */

    /* What an application does, in the same words for both archs. */
    void *(*context_of)(int device); /* the CUcontext */
    int (*current_device)(void);     /* this thread's; -1 without a CUDA context */
    void (*set_device)(int device);
    void *(*create_stream)(int device, bool blocking);
    void (*destroy_stream)(void *stream);
    int (*launch)(const char *kernel, void *stream); /* of one block, with no argument */
    void (*begin_capture)(void *stream);             /* in global mode */
    long (*end_capture)(void *stream);               /* the launches captured; -1 if it broke */
} simulated_driver;

/* A symbol of a library in the simulated folder of $KPICK_TEST_BUILD. NULL, with a message, if
 * either is missing. */
static inline void *simulated_symbol(const char *library, const char *symbol)
{
    const char *build = getenv("KPICK_TEST_BUILD");
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/drivers/simulated/%s", build ? build : "build", library);
    void *handle = dlopen(path, RTLD_NOW);
    void *found = handle ? dlsym(handle, symbol) : NULL;
    if (!found)
        fprintf(stderr, "%s\n", dlerror());
    return found;
}

/* arch is "cuda" or "hip". */
static inline const simulated_driver *simulated_load(const char *arch)
{
    return simulated_symbol(arch[0] == 'c' ? "libcuda.so.1" : "libamdhip64.so.6",
                            "simulated_control");
}

/* The simulated profiler is libroctx64.so.4, which also serves as NVTX_INJECTION64_PATH. It exports
 * one of these as simulated_ranges. */
typedef struct {
    long pushed;
    long open;
    char last_label[256];
} simulated_range_log;

#endif
