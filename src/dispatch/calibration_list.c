#include "dispatch/calibration_list.h"

#include <math.h>
#include <stdlib.h>

#include "cache/calibration_file.h"
#include "device/cpu_identity.h"

struct known_calibration {
    struct known_calibration *older;
    kpick_calibration figures;
    char identity[];
};

static _Atomic(struct known_calibration *) on_system_clock;

bool context_has_own_clock(const kpick_context *context)
{
    return context->clock.now_ns || context->clock.stalled_ns;
}

const char *calibration_identity(const kpick_device *device)
{
    return device_is_gpu(device) ? device->identity : cpu_identity();
}

static const struct known_calibration *newest(const kpick_context *context)
{
    return context_has_own_clock(context) ? context->calibrations : on_system_clock;
}

const kpick_calibration *calibration_named(const kpick_context *context, const char *identity)
{
    for (const struct known_calibration *each = newest(context); each; each = each->older)
        if (strcmp(each->identity, identity) == 0)
            return &each->figures;
    return NULL;
}

const kpick_calibration *calibration_find(const kpick_context *context, const kpick_device *device)
{
    /* The CPU's identity costs a system call. */
    return newest(context) ? calibration_named(context, calibration_identity(device)) : NULL;
}

bool calibration_add(kpick_context *context, const char *identity, const kpick_calibration *made)
{
    size_t size = strlen(identity) + 1;
    struct known_calibration *added = malloc(sizeof *added + size);
    if (!added)
        return false;
    added->figures = *made;
    memcpy(added->identity, identity, size);
    _Atomic(struct known_calibration *) *list =
        context_has_own_clock(context) ? &context->calibrations : &on_system_clock;
    added->older = *list;
    while (!atomic_compare_exchange_weak(list, &added->older, added))
        continue;
    return true;
}

void calibrations_free(kpick_context *context)
{
    for (struct known_calibration *each = context->calibrations, *older; each; each = older) {
        older = each->older;
        free(each);
    }
}

static void take_stored(const char *identity, const kpick_calibration *found, void *context)
{
    if (!calibration_named(context, identity))
        calibration_add(context, identity, found);
}

void calibrations_load(kpick_context *context)
{
    const char *path = cache_file_path(context->cache);
    if (path && !context_has_own_clock(context) && !context->frozen)
        calibration_file_load(path, take_stored, context);
}

static const kpick_calibration *for_races(const kpick_op *op)
{
    return op->is_collective ? NULL : calibration_find(op->context, op->device);
}

double calibrated_resolution_ns(const kpick_op *op, timing method, double stated_ns)
{
    const kpick_calibration *known =
        method.clock == TIMED_BY_SYNCHRONISED_WALL ? NULL : for_races(op);
    return known ? fmax(stated_ns, known->resolution_ns) : stated_ns;
}

double calibrated_blur_ns(const kpick_op *op)
{
    /* Past this, a batch would be long enough to meet more stalls than it averages jitter. */
    const double most_jitter_ns = 5000;
    const kpick_calibration *known = for_races(op);
    return known ? fmax(known->resolution_ns, fmin(known->jitter_ns, most_jitter_ns)) : 0;
}
