/* Arguments that never change, such as a model's weights. An op's args carry the handle, and an
 * impl then packs the data once, in the form that it likes, and finds it again in later calls.
 * The rules at the top of kpick.h hold here too. */
#ifndef KPICK_CONSTANT_H
#define KPICK_CONSTANT_H

#include <kpick/kpick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Threads, ops and contexts may share one. */
typedef struct kpick_constant kpick_constant;

/* The data stay yours, and must not change or go until you destroy *out. */
KPICK_API kpick_status kpick_constant_create(const void *data, size_t bytes, kpick_constant **out);

/* Frees its packed forms, none of which may be held. Accepts NULL. */
KPICK_API void kpick_constant_destroy(kpick_constant *constant);

/* What it was created with; NULL and 0 for NULL. bytes may be NULL. */
KPICK_API const void *kpick_constant_data(const kpick_constant *constant, size_t *bytes);

/* `pack`, `bytes` and the key together name a form. Impls that give the same share it. */
typedef struct {
    size_t struct_size;
    void (*pack)(const void *data, void *packed, void *user); /* fills `bytes` of host memory */
    size_t bytes;
    const int64_t *key; /* whatever else the form depends on; at most KPICK_MAX_RANK integers */
    size_t key_count;
    void *user;
} kpick_packing;

/* For an impl's run. Gives the form, on a cache line, until you release it; or NULL for bad
 * arguments or a lack of memory. If it must be packed first, that time is taken off the sample.
 *
 * Besides those that are held, a constant keeps its two latest forms, or as many as fit in twice
 * its own size, up to 64. */
KPICK_API const void *kpick_constant_hold(kpick_constant *constant, const kpick_packing *packing);

/* Once for each hold. Accepts a NULL form. */
KPICK_API void kpick_constant_release(kpick_constant *constant, const void *packed);

#ifdef __cplusplus
}
#endif

#endif
