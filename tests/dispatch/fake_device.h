/* A device table with one in-order queue on a rig's clock, for testing dispatch apart from any
 * arch. Its impls queue cost_ns of work and return. */
#ifndef KPICK_TESTS_FAKE_DEVICE_H
#define KPICK_TESTS_FAKE_DEVICE_H

#include "device/device.h"
#include "support/rig.h"

typedef struct {
    kpick_device base;
    rig *world;
    double busy_until_ns;
    double launch_ns; /* what a launch costs the host */
    stream_kind kind;
    bool broken;       /* a sticky error that kpick has yet to notice */
    bool reads_zero;   /* from every timer */
    int timers_left;   /* in the pool */
    int timers_held;   /* by kpick */
    int depth;         /* of enter */
    void *last_stream; /* that an impl was given */
    int timers_started, polls, waits, flushes, ranges, destroyed;
    char label[64];
} fake_device;

/* The rig's op is on the device, which only the op holds. */
rig *fake_device_open(fake_device *device, rig_options options, double event_resolution_ns);

fake_impl *fake_device_add(rig *world, const char *name, double cost_ns, uint32_t flags);

/* A behaviour: what those impls do. */
void fake_device_launch(fake_impl *self);

/* Lets the queue run dry. */
void fake_device_drain(fake_device *device);

/* Closes the rig, and asserts that kpick gave everything back. */
void fake_device_close(fake_device *device);

#endif
