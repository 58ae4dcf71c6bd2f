/* Reads the structs that start with struct_size, from programs built against any version. */
#ifndef KPICK_SUPPORT_SIZED_H
#define KPICK_SUPPORT_SIZED_H

#include <kpick/kpick.h>

/* Copies `given` (NULL: all defaults) into `out`, zeroing the fields that it is too old to have.
 * It must be at least `required` bytes, and zero in any fields newer than this library. */
kpick_status sized_read(const char *type, const void *given, size_t required, void *out,
                        size_t out_size);

/* Copies `value` into the caller's struct as far as its struct_size reaches, which it keeps. */
kpick_status sized_write(const char *type, void *given, size_t required, const void *value,
                         size_t value_size);

#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* `last_required` is the last field that a caller's struct must reach. */
#define SIZED_READ(type, given, last_required, out)                                                \
    sized_read(#type, given, SIZE_THROUGH(type, last_required), out, sizeof(type))
#define SIZED_WRITE(type, given, last_required, value)                                             \
    sized_write(#type, given, SIZE_THROUGH(type, last_required), value, sizeof(type))

#endif
