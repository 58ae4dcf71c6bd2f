/* Chooses a CRC-32 by the buffer's length, among zlib's, a table's and a carry-less multiply's.
 * Built with -shared it is also a plugin, so the command tunes the very op that the program calls:
 *
 *     cc -shared -fPIC -O2 crc32.c $(pkg-config --cflags kpick) -lz -o libcrc32.so
 *     kpick tune --plugin libcrc32.so --cache crc32.jsonl
 *     KPICK_CACHE=crc32.jsonl ./crc32 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include <kpick/suite.h>

enum { LONGEST = 1 << 16 };

/* Shape {length}. */
typedef struct {
    const unsigned char *data;
    uint32_t crc;
} crc_args;

static uint32_t table[256];
static unsigned char sample_data[LONGEST];

static uint32_t add_bytes(uint32_t state, const unsigned char *data, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        state = table[(state ^ data[i]) & 255] ^ state >> 8;
    return state;
}

static int by_zlib(void *args, const kpick_launch *launch)
{
    crc_args *call = args;
    call->crc = (uint32_t)crc32_z(0, call->data, (size_t)launch->shape[0]);
    return 0;
}

static int by_table(void *args, const kpick_launch *launch)
{
    crc_args *call = args;
    call->crc = ~add_bytes(~0U, call->data, launch->shape[0]);
    return 0;
}

#ifdef __x86_64__
#include <immintrin.h>

/* Folds each 16 bytes onto the next, and leaves the last of them to the table. */
__attribute__((target("pclmul"))) static int by_clmul(void *args, const kpick_launch *launch)
{
    crc_args *call = args;
    int64_t length = launch->shape[0], done = 16;
    const __m128i shifts = _mm_set_epi64x(0x0CCAA009E, 0x1751997D0);
    __m128i sum = _mm_loadu_si128((const void *)call->data) ^ _mm_cvtsi32_si128(-1);
    for (; done + 16 <= length; done += 16)
        sum = _mm_clmulepi64_si128(sum, shifts, 0x00) ^ _mm_clmulepi64_si128(sum, shifts, 0x11) ^
              _mm_loadu_si128((const void *)(call->data + done));
    uint32_t state = add_bytes(0, (const unsigned char *)&sum, 16);
    call->crc = ~add_bytes(state, call->data + done, length - done);
    return 0;
}

/* The limit is a bucket's edge. One inside a bucket would split it, and each part needs a case. */
static bool clmul_supports(const int64_t *shape, void *user)
{
    (void)user;
    return shape[0] > 16 && __builtin_cpu_supports("pclmul");
}
#endif

static bool describe_output(size_t index, void *args, const int64_t *shape, kpick_output *out,
                            void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){&((crc_args *)args)->crc, .columns = 1, .dtype = KPICK_U32};
    return index == 0;
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    (void)user;
    static crc_args scratch = {.data = sample_data};
    *args = &scratch;
    if (shape[0] < 0 || shape[0] > LONGEST)
        return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "lengths go from 0 to 65536");
    return 0;
}

static void fill_arrays(void)
{
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
    }
    for (uint32_t i = 0; i < LONGEST; i++)
        sample_data[i] = (unsigned char)((i + 1) * 2654435761U >> 24);
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    if (device && kpick_device_describe(device)->arch != KPICK_ARCH_CPU)
        return kpick_set_error(KPICK_ERROR_ABSENT, "crc32 has impls for the CPU only");
    fill_arrays();
    const kpick_impl_desc impls[] = {
        {sizeof *impls, "zlib", .version = zlibVersion(), .run = by_zlib},
        {sizeof *impls, "table", .run = by_table},
#ifdef __x86_64__
        {sizeof *impls, "clmul", .run = by_clmul, .supports = clmul_supports},
#endif
    };
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, .name = "crc32", .rank = 1};
    kpick_status status = kpick_op_create(context, &desc, &op);
    for (size_t i = 0; i < sizeof impls / sizeof *impls && status == KPICK_OK; i++)
        status = kpick_op_add(op, &impls[i]);

    kpick_buckets buckets = {sizeof buckets, .steps = (int64_t[]){KPICK_BUCKET_POWER_OF_TWO}};
    kpick_check check = {sizeof check, .reference = "zlib", .output = describe_output};
    kpick_suite_op listed = {sizeof listed, op, .make_args = make_args};
    status = status ? status : kpick_op_set_buckets(op, &buckets);
    status = status ? status : kpick_op_set_check(op, &check);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    /* One case inside each bucket, at a length that leaves a tail for the check to cover. */
    for (int64_t top = 1; top <= LONGEST && status == KPICK_OK; top *= 2) {
        int64_t length = top < 8 ? top : top * 3 / 4 + 1;
        kpick_case each = {sizeof each, op, .shape = &length, .bytes = (double)length};
        status = kpick_suite_add_case(suite, &each);
    }
    return status;
}

int main(void)
{
    kpick_context *context = NULL;
    kpick_suite *suite = NULL;
    kpick_op *op = NULL;
    kpick_tune_summary summary = {.struct_size = sizeof summary};
    bool failed = kpick_context_create(NULL, &context) || kpick_suite_create(&suite) ||
                  kpick_plugin_init(context, NULL, suite) ||
                  kpick_suite_tune(suite, NULL, &summary) || kpick_op_find(context, "crc32", &op);

    /* No such length was tuned, but its bucket was. */
    for (int64_t length = 3; length <= LONGEST && !failed; length *= 3) {
        crc_args call = {.data = sample_data};
        failed = kpick_call(op, &length, &call) ||
                 (call.crc != crc32_z(0, sample_data, (size_t)length) &&
                  kpick_set_error(KPICK_ERROR_IMPL_FAILED, "a CRC differs from zlib's"));
        if (!failed)
            printf("%5" PRId64 " bytes: %08" PRIx32 " by %s\n", length, call.crc,
                   kpick_winner(op, &length));
    }
    if (failed)
        fprintf(stderr, "crc32: %s\n", kpick_last_error());
    else
        printf("%" PRIu64 " of %zu cases needed no race\n", summary.settled,
               kpick_suite_case_count(suite));
    kpick_suite_destroy(suite);
    kpick_context_destroy(context);
    return failed;
}
