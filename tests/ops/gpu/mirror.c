#include "ops/gpu/mirror.h"

#include <stdlib.h>

#include "support/testing.h"

#define GUARD_BYTES 1024
#define GUARD_BYTE 0xFF /* as floats they are NaN, so a stray read shows too */

static size_t span_bytes(const matrix *m)
{
    return m->rows && m->columns ? ((m->rows - 1) * m->stride + m->columns) * sizeof(float) : 0;
}

static size_t lead_bytes(const matrix *m)
{
    return GUARD_BYTES + (uintptr_t)m->values % 16;
}

static size_t total_bytes(const matrix *m)
{
    return lead_bytes(m) + span_bytes(m) + GUARD_BYTES;
}

mirror mirror_create(kpick_device *device, const matrix *original)
{
    size_t bytes = total_bytes(original);
    unsigned char *image = malloc(bytes);
    memset(image, GUARD_BYTE, bytes);
    memcpy(image + lead_bytes(original), original->values, span_bytes(original));

    mirror copy = {.original = original};
    assert_ok(gpu_buffer_create(device, bytes, &copy.buffer));
    assert_ok(gpu_buffer_write(copy.buffer, image, bytes));
    if (span_bytes(original))
        copy.values = (float *)((char *)gpu_buffer_address(copy.buffer) + lead_bytes(original));
    free(image);
    return copy;
}

void mirror_fetch(const mirror *copy)
{
    const matrix *m = copy->original;
    unsigned char *image = malloc(total_bytes(m)), guard[GUARD_BYTES + 16];
    memset(guard, GUARD_BYTE, sizeof guard);
    assert_ok(gpu_buffer_read(copy->buffer, image, total_bytes(m)));
    if (memcmp(image, guard, lead_bytes(m)) != 0 ||
        memcmp(image + lead_bytes(m) + span_bytes(m), guard, GUARD_BYTES) != 0)
        fail_msg("a write around a %ld by %ld matrix", (long)m->rows, (long)m->columns);
    memcpy(m->values, image + lead_bytes(m), span_bytes(m));
    free(image);
    gpu_buffer_free(copy->buffer);
}
