#include "suite/array.h"

#include <pthread.h>
#include <stdlib.h>

#define CACHE_LINE 64

/* A copy hook gets only an address, and Vulkan cannot copy without the buffer behind it. */
static seeded_array *gpu_arrays;
static pthread_mutex_t gpu_arrays_lock = PTHREAD_MUTEX_INITIALIZER;

static void fill(float *values, size_t count, uint32_t seed)
{
    for (size_t i = 0; i < count; i++) {
        /* A hash of the index, so that the loop can be vectorised. */
        uint32_t bits = ((uint32_t)i + (seed << 28) + 1) * 0x9E3779B1U;
        bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
        bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
        float value = (float)((int32_t)(bits >> 8) - (1 << 23)) * 0x1.8p-24F;
        values[i] = value + __builtin_copysignf(0.25F, value);
    }
}

static kpick_status upload(seeded_array *array, const float *values, size_t bytes)
{
    kpick_status status = gpu_buffer_create(array->gpu, bytes, &array->buffer);
    if (status != KPICK_OK)
        return status;
    array->address = gpu_buffer_address(array->buffer);
    pthread_mutex_lock(&gpu_arrays_lock);
    array->next = gpu_arrays;
    gpu_arrays = array;
    pthread_mutex_unlock(&gpu_arrays_lock);
    return gpu_buffer_write(array->buffer, values, bytes);
}

kpick_status seeded_array_make(seeded_array *array, kpick_device *gpu, size_t floats, uint32_t seed)
{
    if (floats == 0)
        return KPICK_OK;
    size_t bytes = floats * sizeof(float);
    float *values = aligned_alloc(CACHE_LINE, (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE);
    if (!values)
        return kpick_set_error(KPICK_ERROR_NO_MEMORY, "out of memory for an array");
    fill(values, floats, seed);
    if (!gpu) {
        array->address = values;
        return KPICK_OK;
    }
    array->gpu = gpu;
    kpick_status status = upload(array, values, bytes);
    free(values);
    return status;
}

void seeded_array_free(seeded_array *array)
{
    if (!array->buffer) {
        free(array->address);
        return;
    }
    pthread_mutex_lock(&gpu_arrays_lock);
    seeded_array **link = &gpu_arrays;
    while (*link != array)
        link = &(*link)->next;
    *link = array->next;
    pthread_mutex_unlock(&gpu_arrays_lock);
    gpu_buffer_free(array->buffer);
}

static gpu_buffer *buffer_at(const kpick_device *gpu, const void *address)
{
    pthread_mutex_lock(&gpu_arrays_lock);
    const seeded_array *array = gpu_arrays;
    while (array && (array->gpu != gpu || array->address != address))
        array = array->next;
    gpu_buffer *buffer = array ? array->buffer : NULL;
    pthread_mutex_unlock(&gpu_arrays_lock);
    return buffer;
}

bool seeded_array_is_at(const kpick_device *gpu, const void *address)
{
    return buffer_at(gpu, address) != NULL;
}

int seeded_array_copy(void *to, const void *from, size_t bytes, bool to_array, void *gpu)
{
    gpu_buffer *buffer = buffer_at(gpu, to_array ? to : from);
    if (!buffer)
        return KPICK_ERROR_INVALID;
    return (int)(to_array ? gpu_buffer_write(buffer, from, bytes)
                          : gpu_buffer_read(buffer, to, bytes));
}
