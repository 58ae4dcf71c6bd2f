/* A loaded CUDA driver or HIP runtime, as the code that serves both sees it. */
#ifndef KPICK_DEVICE_STREAMS_DRIVER_H
#define KPICK_DEVICE_STREAMS_DRIVER_H

#include <kpick/kpick.h>

#include "device/streams/codes.h"

typedef union {
    unsigned long long address; /* CUDA's */
    void *pointer;              /* HIP's */
} device_memory;

/* Written once, while loading. The functions give the driver's code. */
typedef struct {
    void *library;
    int version;
    size_t device_count; /* 0: the arch is absent */
    char absence[600];   /* why */
    unsigned fork_generation;

    unsigned timer_event_flags, wait_event_flags;
    int (*stream_create)(void **stream, unsigned flags);
    int (*stream_destroy)(void *stream);
    int (*stream_is_capturing)(void *stream, int *status);
    int (*exchange_capture_mode)(int *mode);
    int (*event_create)(void **event, unsigned flags);
    int (*event_record)(void *event, void *stream);
    int (*event_query)(void *event); /* of a recorded event, in relaxed capture mode */
    int (*event_elapsed)(float *milliseconds, void *start, void *stop);
    int (*event_destroy)(void *event);
    int (*memory_allocate)(device_memory *memory, size_t bytes);
    int (*memory_clear)(device_memory memory, size_t bytes, void *stream);
    int (*memory_free)(device_memory memory);
    const char *(*code_name)(int code); /* may give NULL */
    bool (*code_is_sticky)(int code);
} stream_driver;

/* Starts loading. False, with `absence` set, if none of the names opens. */
bool driver_open(stream_driver *driver, const char *const *names);

/* A function that the arch cannot do without: if it is missing, `absence` says so. */
kpick_function driver_require(stream_driver *driver, const char *name);

/* Once loading has ended: cuda_count or hip_count. */
kpick_status driver_count(const stream_driver *driver, size_t *count);

typedef struct {
    char text[96];
} code_string;

/* "CUDA_ERROR_NO_DEVICE (100)" */
code_string driver_code_text(const stream_driver *driver, int code);

/* Records a failure that concerns no open device, and gives KPICK_ERROR_DRIVER. */
kpick_status driver_failure(const stream_driver *driver, const char *task, int code);

/* By default a query or an allocation breaks any thread's capture. Between these two it does not.
 */
int driver_relax_capture(const stream_driver *driver);
void driver_restore_capture(const stream_driver *driver, int saved_mode);

/* In relaxed capture mode. Gives DRIVER_NOT_READY at the deadline, on monotonic_ns(). */
int driver_poll(const stream_driver *driver, void *event, uint64_t deadline_ns);

#endif
