/* What kpick needs of an arch: one small table. kpick times device work; it is no GPU abstraction.
 *
 * Every function may be called from many threads at once, with none of kpick's locks held. One
 * that fails records a message (support/error.h) and gives KPICK_ERROR_DRIVER, or after a sticky
 * error device_lose(). Only `wait` waits for the device, and never past its deadline. */
#ifndef KPICK_DEVICE_DEVICE_H
#define KPICK_DEVICE_DEVICE_H

#include <stdatomic.h>

#include <kpick/kpick.h>

/* A pair of events or timestamps, from a pool of at most DEVICE_MAX_TIMERS. */
typedef struct device_timer device_timer;
enum { DEVICE_MAX_TIMERS = 4096 };

typedef enum {
    STREAM_LIVE,      /* work runs as it is queued, and can be waited for */
    STREAM_DEFERRED,  /* the application will submit it: timers work, waits do not */
    STREAM_CAPTURING, /* it is captured, or will be submitted repeatedly: neither works */
} stream_kind;

typedef enum {
    TIMER_QUEUED,  /* behind earlier work, or not yet submitted */
    TIMER_RUNNING, /* the timed work has begun, as far as can be told */
    TIMER_DONE,
    TIMER_DISCARDED, /* it will never run */
} timer_state;

/* One impl's turn on a stream. */
typedef struct {
    void *stream; /* what the impl gets as launch->stream */
    void *own;    /* the arch's */
} device_pass;

/* A `stream` argument is the caller's, with NULL already replaced by the device's `stream`. A
 * function marked optional may be NULL. */
typedef struct {
    /* Optional. Makes the device current on this thread, and restores what was. They nest, and
     * bracket every function below but `function` and `destroy`. Locked-in calls use them, so they
     * neither lock nor allocate. */
    kpick_status (*enter)(kpick_device *device, uintptr_t *saved);
    void (*leave)(kpick_device *device, uintptr_t saved);

    /* Must not disturb a capture. When in doubt: capturing. */
    stream_kind (*kind)(kpick_device *device, void *stream);

    /* Optional: without them the impl gets the caller's stream. Closing with `keep` false drops
     * whatever work can still be dropped. If too much is in flight, opening may wait for room until
     * the deadline, on monotonic_ns(). */
    kpick_status (*open_pass)(kpick_device *device, void *stream, uint64_t deadline_ns,
                              device_pass *pass);
    kpick_status (*close_pass)(kpick_device *device, device_pass *pass, bool keep);

    /* Optional. Keeps one run of a batch from overlapping the next. */
    void (*separate_runs)(kpick_device *device, const device_pass *pass);

    /* Needed only if info.event_resolution_ns is not 0. `acquire` gives NULL when no timer is to be
     * had. Earlier work on the stream must stay out of the interval. `poll` comes after the pass is
     * closed, never blocks, and must not disturb another thread's capture. A timer may be released
     * in any state; the arch reuses it only once that is safe. */
    device_timer *(*timer_acquire)(kpick_device *device);
    kpick_status (*timer_start)(kpick_device *device, const device_pass *pass, device_timer *timer);
    kpick_status (*timer_stop)(kpick_device *device, const device_pass *pass, device_timer *timer);
    kpick_status (*timer_poll)(kpick_device *device, device_timer *timer, timer_state *state,
                               double *elapsed_ns);
    void (*timer_release)(kpick_device *device, device_timer *timer);

    /* For all the work so far on a live stream, whoever queued it. It ends wall-clock trials, so
     * it must notice promptly. KPICK_ERROR_TIMEOUT at the deadline, on monotonic_ns(). */
    kpick_status (*wait)(kpick_device *device, void *stream, uint64_t deadline_ns);

    /* After an impl has failed: finds out, without waiting or disturbing a capture, whether the
     * device is lost. Anything else is KPICK_OK. */
    kpick_status (*check)(kpick_device *device, void *stream);

    /* Queues work that empties the L2 cache. */
    kpick_status (*flush_l2)(kpick_device *device, const device_pass *pass);

    /* Optional, for an arch that starts work before all of a pass is queued. Queues work that does
     * nothing for about that long, or as long as it can at one launch. Gives how long; 0 if none.
     */
    double (*fill)(kpick_device *device, const device_pass *pass, double wanted_ns);

    /* A range for profilers; they do nothing where none is listening. */
    void (*range_push)(kpick_device *device, const device_pass *pass, const char *label);
    void (*range_pop)(kpick_device *device, const device_pass *pass);

    kpick_function (*function)(kpick_device *device, const char *name);

    /* Frees the device, with every timer released. It does not wait long for work that it knows
     * to be unfinished, and leaks what that may still use. Not called in a forked child. */
    void (*destroy)(kpick_device *device);
} device_table;

/* An arch's own struct starts with this one. */
struct kpick_device {
    const device_table *table; /* NULL for the CPU */
    kpick_device_info info;
    void *stream;                /* for calls that name none */
    _Atomic uint64_t warm_at_ns; /* when tuning last had it busy, on that context's clock; or 0 */

    /* The rest belongs to device.c. */
    atomic_uint holds;
    atomic_int loss; /* 0: sound */
    unsigned fork_generation;
    char loss_message[400];
    char name[KPICK_MAX_NAME + 1];
    char identity[KPICK_MAX_NAME + 1];
};

/* Sets up a zeroed device with one hold. Copies info and its strings, cut to KPICK_MAX_NAME. */
void device_init(kpick_device *device, const device_table *table, const kpick_device_info *info,
                 void *stream);

/* False for NULL too. */
static inline bool device_is_gpu(const kpick_device *device)
{
    return device && device->table;
}

kpick_device *device_hold(kpick_device *device);

/* Marks the device lost for good, keeping the first reason. Gives KPICK_ERROR_DEVICE_LOST. */
kpick_status device_lose(kpick_device *device, const char *reason);

/* Refuses a device that is lost, or that a parent process opened; else makes it current. */
kpick_status device_enter(kpick_device *device, uintptr_t *saved);
void device_leave(kpick_device *device, uintptr_t saved);

/* Releases a timer with no need to enter first, even on a lost device. */
void device_abandon_timer(kpick_device *device, device_timer *timer);

enum { DEVICE_DEFAULT_TIMEOUT_S = 10 };

/* On monotonic_ns(). A timeout of 0 is the default. */
uint64_t device_deadline(uint64_t timeout_ns);

/* Each arch has these two, which load its driver on first use, whatever other threads are doing.
 * KPICK_ERROR_ABSENT gives the reason. A count is at least 1, and an index is below it. */
kpick_status vulkan_count(size_t *count);
kpick_status vulkan_open(uint32_t index, kpick_device **out);
kpick_status cuda_count(size_t *count);
kpick_status cuda_open(uint32_t index, kpick_device **out);
kpick_status hip_count(size_t *count);
kpick_status hip_open(uint32_t index, kpick_device **out);

#endif
