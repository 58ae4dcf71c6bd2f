/* Floats to half precision, rounded to the nearest, and to even on a tie. */
#include "linear/linear.h"

static uint16_t to_bf16(uint32_t bits)
{
    bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    return (uint16_t)(is_nan ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static uint16_t to_f16(uint32_t bits)
{
    const uint32_t infinity = 255U << 23, too_large = 143U << 23, least_normal = 113U << 23;
    uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFFFFFFU;
    if (magnitude >= too_large)
        return (uint16_t)(sign | (magnitude > infinity ? 0x7E00 : 0x7C00));
    uint32_t shift = 13, value = magnitude - (112U << 23);
    if (magnitude < least_normal) {
        shift = 126 - (magnitude >> 23);
        shift = shift < 25 ? shift : 25;
        value = (magnitude & 0x7FFFFF) | 0x800000;
    }
    return (uint16_t)(sign | (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift);
}

kpick_status kpick_convert_floats(const float *from, size_t count, kpick_dtype dtype, void *to)
{
    if (dtype != KPICK_F32 && dtype != KPICK_F16 && dtype != KPICK_BF16)
        return kpick_set_error(
            KPICK_ERROR_INVALID,
            "kpick_convert_floats: dtype is not KPICK_F32 (0), KPICK_F16 (2) or KPICK_BF16 (3)");
    if (count && (!from || !to))
        return kpick_set_error(KPICK_ERROR_INVALID, "kpick_convert_floats: an array is NULL");
    if (dtype == KPICK_F32 && count)
        memmove(to, from, count * sizeof *from);
    for (size_t i = 0; dtype != KPICK_F32 && i < count; i++) {
        uint32_t bits;
        memcpy(&bits, from + i, sizeof bits);
        uint16_t half = dtype == KPICK_F16 ? to_f16(bits) : to_bf16(bits);
        memcpy((char *)to + i * sizeof half, &half, sizeof half);
    }
    return KPICK_OK;
}
