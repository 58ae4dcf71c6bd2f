#include "support/sized.h"

#include <string.h>

#include "support/error.h"

enum { MAX_STRUCT_SIZE = 512 };

kpick_status sized_read(const char *type, const void *given, size_t required, void *out,
                        size_t out_size)
{
    memset(out, 0, out_size);
    if (!given)
        return KPICK_OK;

    size_t size;
    memcpy(&size, given, sizeof size);
    if (size < required || size > MAX_STRUCT_SIZE || size % sizeof(size_t) != 0)
        return error_set(KPICK_ERROR_INVALID, "%s.struct_size is %zu; set it to sizeof(%s), %zu",
                         type, size, type, out_size);
    for (size_t i = out_size; i < size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return error_set(KPICK_ERROR_INVALID,
                             "%s.struct_size is %zu, and it sets fields past the %zu bytes that "
                             "this version of kpick knows",
                             type, size, out_size);
    memcpy(out, given, size < out_size ? size : out_size);
    return KPICK_OK;
}
