/* Plays an application that calls the driver itself: it queues work on a stream of its own, or
 * captures it and replays it. A failure names the driver's function and its code. */
#ifndef KPICK_CLI_GPU_CHECK_APPLICATION_H
#define KPICK_CLI_GPU_CHECK_APPLICATION_H

#include <kpick/kpick.h>

typedef struct {
    size_t state_size; /* the functions share this much zeroed memory */
    /* Also makes the device current, for the rest of the process. */
    kpick_status (*open)(void *state, kpick_device *device);
    /* Follows `open`, whatever its status. */
    void (*close)(void *state);
    /* Starts a batch in place of the last, and gives its stream. */
    kpick_status (*begin)(void *state, bool captured, void **stream);
    /* Optional. Orders later work in the batch after the work so far. */
    void (*barrier)(void *state);
    kpick_status (*end)(void *state);
    /* Has the batch run, and waits for it. Only a captured one can be run again. */
    kpick_status (*run)(void *state);
} application_table;

extern const application_table stream_application; /* CUDA and HIP */
extern const application_table vulkan_application;

typedef struct {
    const application_table *table;
    void *state;
} application;

/* Call application_close whatever the status. */
kpick_status application_open(application *self, kpick_device *device);
void application_close(application *self);

/* For the tables. Looks a function up, into a pointer of its real type. */
kpick_status find_driver_function(kpick_device *device, const char *name, void *pointer);

/* For the tables. Every driver says 0 for success. */
kpick_status driver_status(const char *function, int code);

#endif
