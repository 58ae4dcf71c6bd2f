/* Which build of which program or library some code belongs to. */
#ifndef KPICK_SUPPORT_BUILD_ID_H
#define KPICK_SUPPORT_BUILD_ID_H

#include <stdint.h>

/* Digests of the object's file name, without its folder, and of the ID that its linker gave it. */
typedef struct {
    uint32_t object, build;
} build_id;

/* Zeroes for code in no object, such as a JIT's. */
build_id build_id_of(uintptr_t code);

#endif
