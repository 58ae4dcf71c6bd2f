#include "mpi/likeness.h"

#include <string.h>

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

static uint64_t hash_op(uint64_t hash, const kpick_op *op, const kpick_device *cpu)
{
    const kpick_device *device = kpick_op_device(op);
    const kpick_device_info *info = kpick_device_describe(device ? device : cpu);
    hash = hash_text(hash, kpick_op_name(op));
    hash = hash_text(hash, kpick_arch_name(info->arch));
    hash = hash_text(hash, info->identity);
    for (size_t i = 0; i < kpick_op_impl_count(op); i++)
        hash = hash_text(hash, kpick_op_impl_name(op, i));
    return hash;
}

kpick_status likeness_of(const kpick_suite *suite, int *colour)
{
    kpick_device *cpu;
    kpick_status status = kpick_device_open("cpu", &cpu);
    if (status != KPICK_OK)
        return status;
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    const kpick_op *previous = NULL;
    for (size_t i = 0; i < kpick_suite_case_count(suite); i++) {
        const kpick_case *each = kpick_suite_case_at(suite, i);
        if (each->op != previous)
            hash = hash_op(hash, each->op, cpu);
        previous = each->op;
        hash = hash_bytes(hash, each->shape, kpick_op_rank(each->op) * sizeof *each->shape);
        /* The shards depend on these. */
        hash = hash_bytes(hash, &each->flops, sizeof each->flops);
        hash = hash_bytes(hash, &each->bytes, sizeof each->bytes);
    }
    kpick_device_close(cpu);
    *colour = (int)((hash ^ hash >> 32) & INT_MAX);
    return KPICK_OK;
}
