/* The checks of one device. All but the stress test run in a worker each, and give up if they
 * cannot be finished. */
#ifndef KPICK_CLI_GPU_CHECK_CHECKS_H
#define KPICK_CLI_GPU_CHECK_CHECKS_H

#include "cli/gpu/spinner.h"

void check_kernels(void), check_capture(void), check_streams(void), check_clocks(void),
    check_short(void), check_flush(void), check_space(void), check_overhead(void),
    check_program(void);

/* Each setting gets `runs`, or as many as fit before the deadline. Gives their reports. */
json_t *check_stress(const probed_device *device, uint64_t runs, uint64_t deadline_ns);

/* ---- bench.c: what a check works with. It is all freed afterwards. ---- */

extern struct bench {
    kpick_device *device;
    const kpick_device_info *info;
    kpick_context *context;
    double unit_ns;   /* a microsecond; on a software device, what a launch takes */
    json_t *findings; /* in the command: those of the latest check */
} bench;

void bench_open(const char *address);
void bench_close(void);

/* NULL if it is over a MiB, and the device has no room for it. */
gpu_buffer *bench_buffer(size_t bytes);
void bench_load_spinner(void);

/* Also sets unit_ns. A kernel then takes one or two microseconds more than its loop. */
void bench_calibrate(void);
spin_work spin_of_units(double units);

typedef enum { RESULT_SKIPPED, RESULT_PASSED, RESULT_FAILED } check_result;
#define PASSED_IF(condition) ((condition) ? RESULT_PASSED : RESULT_FAILED)
extern const char *const result_names[3];

typedef struct {
    const char *name;
    double value;
} named_figure;
#define FIGURES(...)                                                                               \
    (const named_figure[])                                                                         \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

/* `figures` may be NULL. */
void add_finding(check_result result, const char *subject, const named_figure *figures,
                 const char *format, ...) LIKE_PRINTF(4);

/* Each gives up, naming the function. Every driver says 0 for success. */
kpick_function driver_function(const char *name);
void must_drive(const char *name, int code);

/* Calls a function of CUDA's or HIP's, which differ only in name. */
#define CUDA_OR_HIP(cuda, hip) (bench.info->arch == KPICK_ARCH_CUDA ? (cuda) : (hip))
#define DRIVE(name, parameters, ...)                                                               \
    must_drive(name, ((int(*) parameters)driver_function(name))(__VA_ARGS__)) /* NOLINT */

/* Plays an application that calls the driver itself: it queues work on a stream of its own, or
 * captures it and replays it. */
typedef struct {
    void (*open)(void), (*close)(void);
    void *(*begin)(bool captured); /* a batch in place of the last, and gives its stream */
    void (*barrier)(void);         /* orders later work in the batch after the work so far */
    void (*end)(void);
    void (*run)(void); /* and waits. Only a captured batch can be run again */
} application;

extern const application stream_application, vulkan_application;

/* Also makes the device current, for the rest of the process. */
const application *bench_application(void);

/* For CUDA and HIP. Gives the graph. */
void begin_capture(void *stream);
void *end_capture(void *stream);
void destroy_graph(void *graph);

#endif
