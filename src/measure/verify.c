#include "measure/verify.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/error.h"
#include "support/text.h"

enum { MAX_OUTPUTS = 64 };

static const struct {
    size_t size;
    tolerance usual;
} dtypes[VERIFY_DTYPES] = {
    [KPICK_F32] = {4, {1e-5, 1e-4}}, [KPICK_F64] = {8, {1e-12, 1e-9}},
    [KPICK_F16] = {2, {1e-3, 4e-3}}, [KPICK_BF16] = {2, {1e-2, 3e-2}},
    [KPICK_I8] = {1, {0, 0}},        [KPICK_U8] = {1, {0, 0}},
    [KPICK_I16] = {2, {0, 0}},       [KPICK_I32] = {4, {0, 0}},
    [KPICK_I64] = {8, {0, 0}},       [KPICK_U16] = {2, {0, 0}},
    [KPICK_U32] = {4, {0, 0}},       [KPICK_U64] = {8, {0, 0}},
};

/* Its copies are on the host, with their rows packed. */
typedef struct {
    kpick_output output;
    char number[8]; /* its name, if it has none */
    size_t bytes;
    unsigned char *before;   /* an input's contents, or else the poison */
    unsigned char *original; /* what a live call found there */
    unsigned char *expected;
    unsigned char *actual;
} checked_output;

struct verifier {
    const verify_rules *rules;
    bool is_live;
    size_t count;
    checked_output outputs[MAX_OUTPUTS];
};

static bool is_float(kpick_dtype dtype)
{
    return dtype <= KPICK_BF16;
}

static long double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? (double)NAN : (double)INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return (long double)(bits >> 15 ? -size : size);
}

/* Wide enough for every 64-bit integer. */
static long double value_at(kpick_dtype dtype, const unsigned char *array, size_t index)
{
    union {
        float f32;
        double f64;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        int8_t i8;
        uint8_t u8;
    } as = {.i64 = 0};
    if (dtype == KPICK_F32) {
        memcpy(&as, array + 4 * index, 4);
        return (long double)as.f32;
    }
    memcpy(&as, array + index * dtypes[dtype].size, dtypes[dtype].size);
    switch (dtype) {
    case KPICK_F64:
        return (long double)as.f64;
    case KPICK_F16:
        return half_value(as.u16);
    case KPICK_BF16:
        as.u32 = (uint32_t)as.u16 << 16;
        return (long double)as.f32;
    case KPICK_I8:
        return as.i8;
    case KPICK_U8:
        return as.u8;
    case KPICK_I16:
        return as.i16;
    case KPICK_I32:
        return as.i32;
    case KPICK_U16:
        return as.u16;
    case KPICK_U32:
        return as.u32;
    case KPICK_U64:
        return (long double)as.u64;
    default:
        return (long double)as.i64;
    }
}

static kpick_status transfer(const verifier *checks, const checked_output *each,
                             unsigned char *host, bool to_output)
{
    const kpick_check *hooks = &checks->rules->hooks;
    const kpick_output *output = &each->output;
    size_t size = dtypes[output->dtype].size;
    size_t piece = output->row_stride == output->columns ? each->bytes : output->columns * size;
    for (size_t row = 0; row * piece < each->bytes; row++) {
        void *theirs = (char *)output->data + row * output->row_stride * size;
        void *to = to_output ? theirs : host + row * piece;
        const void *from = to_output ? host + row * piece : theirs;
        int code = 0;
        if (hooks->copy)
            code = hooks->copy(to, from, piece, to_output, hooks->user);
        else
            memcpy(to, from, piece);
        if (code != 0)
            return error_set(KPICK_ERROR_DRIVER, "copying output %s failed with code %d",
                             output->name, code);
    }
    return KPICK_OK;
}

static kpick_status add_output(verifier *checks, kpick_output output)
{
    if (checks->count == MAX_OUTPUTS)
        return error_set(KPICK_ERROR_LIMIT, "the op has over the limit of %d outputs", MAX_OUTPUTS);
    checked_output *added = &checks->outputs[checks->count];
    snprintf(added->number, sizeof added->number, "%u", (unsigned)checks->count % MAX_OUTPUTS);
    output.name = output.name ? output.name : added->number;
    output.rows = output.rows ? output.rows : 1;
    output.row_stride = output.row_stride ? output.row_stride : output.columns;
    output.tolerance_scale = output.tolerance_scale > 0 ? output.tolerance_scale : 1;
    size_t span;
    if ((unsigned)output.dtype >= VERIFY_DTYPES || output.row_stride < output.columns ||
        (!output.data && output.columns > 0) ||
        __builtin_mul_overflow(output.rows, output.row_stride, &span) || span > SIZE_MAX / 32)
        return error_set(KPICK_ERROR_INVALID,
                         "output %.100s needs a kpick_dtype, data, a row_stride of at least its "
                         "columns, and a size that fits in memory",
                         output.name);

    added->output = output;
    added->bytes = output.rows * output.columns * dtypes[output.dtype].size;
    size_t aligned = (added->bytes / 16 + 1) * 16;
    added->before = malloc(4 * aligned);
    if (!added->before)
        return error_no_memory("copying an output to check it");
    added->expected = added->before + aligned;
    added->actual = added->expected + aligned;
    added->original = added->actual + aligned;
    checks->count++;
    /* All ones is NaN in every float format. */
    memset(added->before, 0xFF, added->bytes);
    return output.is_input ? transfer(checks, added, added->before, false) : KPICK_OK;
}

kpick_status verifier_create(const verify_rules *rules, void *args, const int64_t *shape,
                             verifier **out)
{
    verifier *checks = calloc(1, sizeof *checks);
    if (!checks)
        return error_no_memory("checking impls");
    checks->rules = rules;
    kpick_status status = KPICK_OK;
    while (status == KPICK_OK) {
        kpick_output output = {0};
        if (!rules->hooks.output(checks->count, args, shape, &output, rules->hooks.user))
            break;
        status = add_output(checks, output);
    }
    if (status == KPICK_OK && checks->count == 0)
        status = error_set(KPICK_ERROR_INVALID, "the op names no output to check");
    if (status == KPICK_OK)
        *out = checks;
    else
        verifier_destroy(checks);
    return status;
}

void verifier_destroy(verifier *checks)
{
    for (size_t i = 0; checks && i < checks->count; i++)
        free(checks->outputs[i].before);
    free(checks);
}

/* Integers have no NaN, so each one's poison is its right answer with the top bit flipped: as far
 * from it as can be, whatever the tolerance. Where NaN is the right answer, the poison is 0. */
static void choose_poison(checked_output *each)
{
    kpick_dtype dtype = each->output.dtype;
    size_t size = dtypes[dtype].size;
    size_t top_byte = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? size - 1 : 0;
    for (size_t at = 0; at < each->bytes; at += size) {
        if (!is_float(dtype)) {
            memcpy(each->before + at, each->expected + at, size);
            each->before[at + top_byte] ^= 0x80;
        } else if ((each->expected[at + top_byte] & 0x7C) == 0x7C &&
                   isnan(value_at(dtype, each->expected, at / size))) {
            memset(each->before + at, 0, size);
        }
    }
}

/* The first element that still holds the very bits of the poison; past the last if none does. */
static size_t first_unwritten(const checked_output *each)
{
    size_t size = dtypes[each->output.dtype].size, index = 0;
    for (size_t at = 0; at < each->bytes; at += size, index++)
        if (each->expected[at] == 0xFF && !memcmp(each->expected + at, each->before + at, size))
            break;
    return index;
}

kpick_status verifier_keep_expected(verifier *checks)
{
    for (checked_output *each = checks->outputs; each < checks->outputs + checks->count; each++) {
        const kpick_output *output = &each->output;
        kpick_status status = transfer(checks, each, each->expected, false);
        if (status != KPICK_OK)
            return status;
        if (output->is_input)
            continue;
        bool was_poisoned =
            !checks->is_live && !checks->rules->hooks.compare && is_float(output->dtype);
        size_t gap = was_poisoned ? first_unwritten(each) : SIZE_MAX;
        if (gap < output->rows * output->columns)
            return error_set(KPICK_ERROR_INVALID,
                             "the reference left NaN in output %.100s, row %zu, column %zu; if it "
                             "reads that output too, set is_input",
                             output->name, gap / output->columns, gap % output->columns);
        choose_poison(each);
    }
    return KPICK_OK;
}

kpick_status verifier_keep_originals(verifier *checks)
{
    checks->is_live = true;
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < checks->count && status == KPICK_OK; i++)
        status = transfer(checks, &checks->outputs[i], checks->outputs[i].original, false);
    return status;
}

kpick_status verifier_restore(verifier *checks, verifier_contents which)
{
    kpick_status status = KPICK_OK;
    for (checked_output *each = checks->outputs;
         each < checks->outputs + checks->count && status == KPICK_OK; each++)
        status = transfer(checks, each,
                          which == CONTENTS_POISON     ? each->before
                          : which == CONTENTS_ORIGINAL ? each->original
                                                       : each->expected,
                          true);
    return status;
}

kpick_status verifier_take_expected(verifier *checks, const verifier *reference)
{
    bool alike = checks->count == reference->count;
    for (size_t i = 0; i < checks->count && alike; i++) {
        checked_output *each = &checks->outputs[i];
        const checked_output *theirs = &reference->outputs[i];
        alike = each->bytes == theirs->bytes && each->output.dtype == theirs->output.dtype;
        if (alike)
            memcpy(each->expected, theirs->expected, each->bytes);
        if (alike && !each->output.is_input)
            memcpy(each->before, theirs->before, each->bytes);
    }
    return alike ? KPICK_OK
                 : error_set(KPICK_ERROR_INVALID,
                             "the outputs differ from the reference's in number, size or dtype");
}

/* How many floats match from the start. Widening each would take longer than most impls do. */
static size_t leading_float_matches(const checked_output *each, tolerance allowed)
{
    size_t matches = 0;
    for (; matches < each->bytes / sizeof(float); matches++) {
        float expected, actual;
        memcpy(&expected, each->expected + matches * sizeof expected, sizeof expected);
        memcpy(&actual, each->actual + matches * sizeof actual, sizeof actual);
        double room = each->output.tolerance_scale *
                      (allowed.absolute + allowed.relative * fabs((double)expected));
        if (!isfinite(expected) || !(fabs((double)actual - (double)expected) <= room))
            break;
    }
    return matches;
}

static void find_mismatch(const verify_rules *rules, const checked_output *each, kpick_arch arch,
                          char *why)
{
    const kpick_output *output = &each->output;
    kpick_dtype dtype = output->dtype;
    kpick_arch source = rules->is_set[dtype][arch] ? arch : KPICK_ARCH_DEFAULT;
    tolerance allowed =
        rules->is_set[dtype][source] ? rules->tolerances[dtype][source] : dtypes[dtype].usual;
    size_t first = dtype == KPICK_F32 ? leading_float_matches(each, allowed) : 0;
    for (size_t i = first; i < output->rows * output->columns; i++) {
        long double expected = value_at(dtype, each->expected, i);
        long double actual = value_at(dtype, each->actual, i);
        double room = output->tolerance_scale *
                      (allowed.absolute + allowed.relative * fabs((double)expected));
        if (actual == expected || (isnan(actual) && isnan(expected)) ||
            (isfinite(expected) && (double)fabsl(actual - expected) <= room))
            continue;
        size_t size = dtypes[dtype].size;
        bool untouched = memcmp(each->actual + i * size, each->before + i * size, size) == 0;
        int digits = !is_float(dtype) ? 20 : dtype == KPICK_F64 ? 19 : 9;
        snprintf(why, KPICK_MAX_NAME + 1,
                 "output %.60s, row %zu, column %zu is %.*Lg%s, not %.*Lg within %.2g",
                 output->name, i / output->columns, i % output->columns, digits, actual,
                 untouched ? " (never written)" : "", digits, expected, room);
        return;
    }
}

kpick_status verifier_compare(verifier *checks, kpick_arch arch, char why[KPICK_MAX_NAME + 1])
{
    const kpick_check *hooks = &checks->rules->hooks;
    why[0] = '\0';
    for (size_t i = 0; i < checks->count && !*why; i++) {
        checked_output *each = &checks->outputs[i];
        kpick_status status = transfer(checks, each, each->actual, false);
        if (status != KPICK_OK)
            return status;
        if (!hooks->compare)
            find_mismatch(checks->rules, each, arch, why);
        else if (hooks->compare(i, &each->output, each->expected, each->actual, why, hooks->user))
            why[0] = '\0';
        else if (!*why)
            snprintf(why, KPICK_MAX_NAME + 1, "output %.60s fails the op's comparison",
                     each->output.name);
    }
    why[KPICK_MAX_NAME] = '\0';
    text_make_printable(why);
    return KPICK_OK;
}
