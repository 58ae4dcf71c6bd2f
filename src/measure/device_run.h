/* Runs an impl on a device's stream: untimed, between events, or by the synchronised wall clock.
 * The device must have been entered. */
#ifndef KPICK_MEASURE_DEVICE_RUN_H
#define KPICK_MEASURE_DEVICE_RUN_H

#include "device/device.h"
#include "measure/filler.h"

typedef struct {
    kpick_device *device;
    void *stream;
    const kpick_target *target;
    void *args;
    bool on_host;      /* the impl queues nothing */
    uint32_t runs;     /* in one interval; 0 is 1 */
    bool flush_l2;     /* first */
    const char *label; /* for profilers; NULL: none */
    uint64_t timeout_ns;
    uint64_t earlier_work_timeout_ns;
    double blur_ns; /* of an interval between events, if that is known to be over their step */
    const host_clock *clock;
    filler_need *need; /* the impl's; for timing by events */
    double delay_ns;   /* more filler than that */
} device_run;

enum { DEVICE_MAX_BATCH = 64 };

typedef struct {
    int code;            /* the impl's; 0 if it never ran */
    kpick_status status; /* the device's trouble, which has its message and outranks the code */
    bool in_prepare;     /* the code is its prepare hook's */
    bool excused;        /* it failed in a capture, which something else may have broken */
    bool hung;           /* the timeout was the impl's own */
    bool measured;       /* false too if the work was done but a driver would not time it */
    double late_ns; /* the most host time that the sample may hold, if the next will be spared it */
    bool outran_filler;
    sample taken;
} run_result;

/* Neither locks nor allocates, unless the arch's passes do. */
run_result device_run_untimed(const device_run *run);

/* Returns once the work is queued. If `measured`, the timer will give the sample. */
run_result device_run_with_timer(const device_run *run, device_timer *timer);

/* Waits for earlier work, which is charged to nobody, and then for this. */
run_result device_run_by_wall(const device_run *run);

/* The same by events. *runs grows until they fill enough time. If it is NULL, the impl runs just
 * once. */
run_result device_run_by_events(const device_run *run, uint32_t *runs);

sample device_sample(double elapsed_ns, uint32_t runs);

#endif
