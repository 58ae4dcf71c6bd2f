/* Checks that the ops share. They are inline because they run on every call. */
#ifndef KPICK_IMPLS_ARGUMENTS_H
#define KPICK_IMPLS_ARGUMENTS_H

#include <errno.h>

#include <kpick/kpick.h>

#define MAX_STRUCT_SIZE 4096 /* anything larger is garbage, not a later version */
#define MAX_FLOATS ((int64_t)(PTRDIFF_MAX / sizeof(float)))

static inline int refuse_arguments(const char *fault)
{
    return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, fault);
}

/* Each ..._fault function says what is wrong, or gives NULL. */

/* A longer struct is from a later version, and is fine if it asks for nothing new. */
static inline const char *struct_fault(const void *args, size_t known_size)
{
    if (!args)
        return "args is NULL";
    size_t size = *(const size_t *)args;
    if (__builtin_expect(size == known_size, 1))
        return NULL;
    if (size < known_size || size > MAX_STRUCT_SIZE)
        return "struct_size is not the size of this op's args";
    for (size_t i = known_size; i < size; i++)
        if (((const unsigned char *)args)[i])
            return "struct_size covers fields that this version lacks, and they are not zero";
    return NULL;
}

typedef struct {
    const char *null, *short_rows, *too_large;
} matrix_faults;

#define MATRIX_FAULTS(matrix, ld, columns)                                                         \
    (&(const matrix_faults){matrix " is NULL", ld " is below " columns,                            \
                            matrix " is larger than the address space"})

static inline int64_t leading_dimension(int64_t ld, int64_t columns)
{
    return ld ? ld : columns;
}

/* rows and columns are not negative. */
static inline const char *matrix_fault(const float *values, int64_t rows, int64_t columns,
                                       int64_t ld, const matrix_faults *faults)
{
    ld = leading_dimension(ld, columns);
    if (ld < columns)
        return faults->short_rows;
    if (rows == 0 || columns == 0)
        return NULL;
    int64_t floats;
    if (__builtin_mul_overflow(rows, ld, &floats) || floats > MAX_FLOATS)
        return faults->too_large;
    return values ? NULL : faults->null;
}

#endif
