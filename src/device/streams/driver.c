#include "device/streams/driver.h"

#include <stdio.h>

#include "support/error.h"
#include "support/library.h"
#include "support/lock.h"
#include "support/monotonic.h"

bool driver_open(stream_driver *driver, const char *const *names)
{
    watch_forks();
    driver->fork_generation = fork_generation();
    driver->library = library_open(names, driver->absence, sizeof driver->absence);
    if (driver->library)
        driver->absence[0] = '\0';
    return driver->library != NULL;
}

kpick_function driver_require(stream_driver *driver, const char *name)
{
    kpick_function function = library_function(driver->library, name);
    if (!function && !driver->absence[0])
        snprintf(driver->absence, sizeof driver->absence, "the driver is too old: it lacks %s",
                 name);
    return function;
}

kpick_status driver_count(const stream_driver *driver, size_t *count)
{
    *count = 0;
    if (driver->device_count == 0)
        return error_set(KPICK_ERROR_ABSENT, "%s", driver->absence);
    if (driver->fork_generation != fork_generation())
        return error_set(KPICK_ERROR_ABSENT,
                         "the driver was initialised before a fork, and a child cannot use it: "
                         "fork first, or exec");
    *count = driver->device_count;
    return KPICK_OK;
}

code_string driver_code_text(const stream_driver *driver, int code)
{
    const char *name = driver->code_name(code);
    code_string string;
    snprintf(string.text, sizeof string.text, "%.80s (%d)", name ? name : "an error", code);
    return string;
}

kpick_status driver_failure(const stream_driver *driver, const char *task, int code)
{
    return error_set(KPICK_ERROR_DRIVER, "%s gave %s", task, driver_code_text(driver, code).text);
}

int driver_relax_capture(const stream_driver *driver)
{
    int mode = CAPTURE_MODE_RELAXED;
    driver->exchange_capture_mode(&mode);
    return mode;
}

void driver_restore_capture(const stream_driver *driver, int saved_mode)
{
    /* Also what a failed exchange leaves, which changed nothing. */
    if (saved_mode != CAPTURE_MODE_RELAXED)
        driver->exchange_capture_mode(&saved_mode);
}

/* Waking takes about 60 us, so naps start only once they blur a wall-clock trial by under 1.5%. */
enum { SPIN_NS = 10000000, NAP_DIVISOR = 128, MAX_NAP_NS = 1000000 };

static void nap(uint64_t waited_ns)
{
    uint64_t nap_ns = waited_ns / NAP_DIVISOR;
    struct timespec length = {.tv_nsec = nap_ns < MAX_NAP_NS ? (long)nap_ns : MAX_NAP_NS};
    nanosleep(&length, NULL);
}

int driver_poll(const stream_driver *driver, void *event, uint64_t deadline_ns)
{
    uint64_t began_ns = monotonic_ns();
    for (;;) {
        /* Read before the query, so that a thread kept off the CPU still looks once more. */
        uint64_t now_ns = monotonic_ns();
        int code = driver->event_query(event);
        if (code != DRIVER_NOT_READY || now_ns >= deadline_ns)
            return code;
        if (now_ns - began_ns > SPIN_NS)
            nap(now_ns - began_ns);
    }
}
