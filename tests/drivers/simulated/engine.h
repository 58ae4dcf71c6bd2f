/* What the two simulated drivers share. Their codes agree, as the vendors' do. Every function here
 * but the first three is called with the engine locked. */
#ifndef KPICK_TESTS_DRIVERS_SIMULATED_ENGINE_H
#define KPICK_TESTS_DRIVERS_SIMULATED_ENGINE_H

#include <sys/types.h>

#include "drivers/simulated.h"

#define EXPORT __attribute__((visibility("default")))

enum {
    OK = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALISED = 3,
    DEVICE_UNAVAILABLE = 46,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    NO_BINARY = 209,
    INVALID_HANDLE = 400,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
    CAPTURE_IMPLICIT = 906,
    CAPTURED_EVENT = 907,
    UNKNOWN = 999,
};
enum { CAPTURE_NONE, CAPTURE_ACTIVE, CAPTURE_BROKEN };
enum { MODE_GLOBAL, MODE_THREAD_LOCAL, MODE_RELAXED };
enum { MAX_STREAMS = 64, MAX_EVENTS = 8448, MAX_ALLOCATIONS = 1024, MAX_KERNELS = 128 };
enum { MAX_CONTEXT_DEPTH = 16 };

typedef struct {
    bool live, blocking;
    int device;
    uint64_t tail_ns; /* when its work so far ends */
    int capture;
    long captured;
    long generation; /* tells it from earlier streams in its place */
} stream;

typedef struct {
    bool live, recorded, captured, untimed;
    int device;
    stream *on;
    long generation; /* of that stream */
    uint64_t time_ns;
    long polls, launches_at_first_poll;
} event;

typedef struct {
    char *bytes;
    size_t size;
} allocation;

typedef struct {
    char name[96];
    bool defined;
    simulated_kernel meaning;
} kernel;

typedef struct work work;

typedef struct {
    simulated_settings settings;
    simulated_counts counts;
    pid_t initialised_by; /* 0: nobody */
    uint64_t now_ns;
    struct {
        int fault, holds;
        uint64_t busy_ns, busy_until_ns; /* since it was last cold */
    } devices[SIMULATED_DEVICES];
    stream streams[MAX_STREAMS]; /* the first are the devices' default streams */
    event events[MAX_EVENTS];
    allocation allocations[MAX_ALLOCATIONS];
    kernel kernels[MAX_KERNELS];
    work *queued; /* by end time */
} engine_state;

typedef struct {
    int stack[MAX_CONTEXT_DEPTH]; /* of current devices */
    int depth;
    int capture_mode;
    int last_error;
} thread_state;

extern engine_state engine;
extern _Thread_local thread_state thread;
extern const bool needs_context; /* CUDA does; HIP starts on device 0 */

/* Each driver's own. Takes the code that an exported function is about to give. */
void note_result(int code);

enum { EVENT_UNTIMED = 2 };

/* engine.c */
void engine_lock(void);
int engine_unlock(int code);
const char *code_name(int code);

/* Gives the code. */
int violation(int code, const char *rule);
int initialise(void);
int current_device(void);
int refusal_of_process(void);
int refusal_of_device(void);

/* The body of an exported function: one that needs initialising, or a sound current device too. */
#define DRIVER_CALL(call) ENGINE_CALL(refusal_of_process, call)
#define DEVICE_CALL(call) ENGINE_CALL(refusal_of_device, call)
#define ENGINE_CALL(refusal_of, call)                                                              \
    engine_lock();                                                                                 \
    int result = refusal_of();                                                                     \
    result = result ? result : (call);                                                             \
    note_result(result);                                                                           \
    return engine_unlock(result)

int device_name(char *name, int size, int device);
int device_attribute(int *value, int attribute, int device, const int attributes[4]);

/* control.c */
extern EXPORT const simulated_driver simulated_control;

/* timeline.c */
void clock_tick(void);
void clock_spend(uint64_t host_ns);
void clock_spend_on_launch(void);
void clock_poll(event *polled);
int clock_wait_until(uint64_t time_ns);
uint64_t timeline_append(stream *on, uint64_t cost_ns);
int timeline_queue(stream *on, const simulated_kernel *meaning, simulated_launch launch,
                   size_t parameter_size);
uint64_t timeline_end_of_device(int device);
void timeline_clear(void);

/* streams.c */
stream *stream_find(void *handle);
int stream_create(void **handle, int device, bool blocking);
int stream_destroy(void *handle);
int stream_synchronise(void *handle);
int stream_capture_status(void *handle, int *status);
int stream_accept_work(void *handle, stream **on);
int capture_exchange_mode(int *mode);
int capture_forbid(bool even_if_relaxed);

/* events.c */
int event_create(void **handle, unsigned flags);
int event_destroy(void *handle);
int event_record(void *handle, void *stream_handle);
int event_query(void *handle, bool ignores_relaxed_mode);
int event_look_at_stream(void *handle);
int event_elapsed(float *milliseconds, void *start, void *stop);

/* memory.c */
int memory_allocate(void **pointer, size_t size);
int memory_free(void *pointer);
void memory_release(allocation *held);
int memory_copy(void *to, const void *from, size_t size, const void *on_device, void *handle);
int memory_set(void *pointer, int value, size_t size, void *handle);

/* kernels.c */
kernel *kernel_named(const char *name);
int module_load(void **module, const void *image);
int module_unload(void *module);
int module_function(void **function, void *module, const char *name);
int kernel_launch(void *function, simulated_launch launch, void *handle, void **arguments,
                  void **extra);

#endif
