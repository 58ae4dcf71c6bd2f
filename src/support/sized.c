#include "support/sized.h"

#include <string.h>

#include "support/error.h"

enum { MAX_STRUCT_SIZE = 512 };

static kpick_status read_size(const char *type, const void *given, size_t required,
                              size_t known_size, size_t *size)
{
    memcpy(size, given, sizeof *size);
    if (*size < required || *size > MAX_STRUCT_SIZE || *size % sizeof(size_t) != 0)
        return error_set(KPICK_ERROR_INVALID, "%s.struct_size is %zu; set it to sizeof(%s), %zu",
                         type, *size, type, known_size);
    return KPICK_OK;
}

kpick_status sized_write(const char *type, void *given, size_t required, const void *value,
                         size_t value_size)
{
    size_t size;
    kpick_status status = read_size(type, given, required, value_size, &size);
    if (status != KPICK_OK)
        return status;
    memset(given, 0, size);
    memcpy(given, value, size < value_size ? size : value_size);
    memcpy(given, &size, sizeof size);
    return KPICK_OK;
}

kpick_status sized_read(const char *type, const void *given, size_t required, void *out,
                        size_t out_size)
{
    memset(out, 0, out_size);
    if (!given)
        return KPICK_OK;

    size_t size;
    kpick_status status = read_size(type, given, required, out_size, &size);
    if (status != KPICK_OK)
        return status;
    for (size_t i = out_size; i < size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return error_set(KPICK_ERROR_INVALID,
                             "%s.struct_size is %zu, and it sets fields past the %zu bytes that "
                             "this version of kpick knows",
                             type, size, out_size);
    memcpy(out, given, size < out_size ? size : out_size);
    return KPICK_OK;
}
