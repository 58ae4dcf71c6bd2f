/* What kpick itself takes, in time and memory, where no shape comes twice. The impls return at
 * once, and move a clock on by what 8 tiled kernels would cost, so that the model has much to
 * learn. Each reading of that clock reads the system's too, to cost what a real one does. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

enum { IMPLS = 8, BLOCKS = 100, BLOCK_CALLS = 100000 };

static uint64_t fake_ns;

static uint64_t now_ns(void *user)
{
    (void)user;
    monotonic_ns();
    return fake_ns;
}

static int run(void *args, const kpick_launch *launch)
{
    (void)args;
    const int64_t *shape = launch->shape;
    int64_t bits = *(const int64_t *)launch->user, rows = ((shape[0] - 1) >> bits) + 1;
    fake_ns += (uint64_t)(2000 + 500 * bits +
                          ((rows << bits) * shape[1] * shape[2] >> 8) * (24 - 2 * bits) / 16);
    return 0;
}

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* Each of the calls has a shape of its own: an odd multiple visits all 2^24 before any comes again.
 */
static double time_block(kpick_op *op, uint32_t *serial)
{
    uint64_t start_ns = monotonic_ns();
    for (int i = 0; i < BLOCK_CALLS; i++) {
        uint32_t bits = ++*serial * 0x9E3779B1U;
        const int64_t shape[] = {1 + (bits >> 16 & 255), 64 + 13 * (bits >> 8 & 255),
                                 64 + 11 * (bits & 255)};
        require(kpick_call(op, shape, NULL));
    }
    return (double)(monotonic_ns() - start_ns) / BLOCK_CALLS;
}

int main(void)
{
    static int64_t tile_bits[IMPLS];
    kpick_context *context;
    kpick_op *op;
    require(kpick_context_create(
        &(kpick_context_options){sizeof(kpick_context_options), .now_ns = now_ns}, &context));
    require(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "op", .rank = 3}, &op));
    for (int64_t i = 0; i < IMPLS; i++) {
        tile_bits[i] = i;
        require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc),
                                                    (char[]){(char)('a' + i), 0}, .run = run,
                                                    .user = &tile_bits[i]}));
    }
    double call_ns[BLOCKS];
    uint32_t serial = 0;
    for (size_t block = 0; block < BLOCKS; block++)
        call_ns[block] = time_block(op, &serial);
    double megabytes = peak_megabytes();
    kpick_context_destroy(context);

    spread settled = spread_of(call_ns + 1, BLOCKS - 1);
    spread steadiness =
        exactly(spread_of(call_ns + BLOCKS - 10, 10).median / spread_of(call_ns + 1, 10).median);
    printf("%d calls, each on a new shape, with %d impls\n", BLOCKS * BLOCK_CALLS, IMPLS);
    printf("a call in the first %d:  %6.0f ns\n", BLOCK_CALLS, call_ns[0]);
    figure(exactly(call_ns[0]), "ns", no_target(), "a call while the model learns");
    printf("a call after them:           %6.0f ns  at most 1000  %s\n", settled.median,
           figure(settled, "ns", at_most(1000), "a call once the model has settled"));
    printf("the last million over the first: %5.2fx  at most 1.2   %s\n", steadiness.median,
           figure(steadiness, "x", at_most(1.2), "the last million calls over the first"));
    printf("the process's peak memory:   %6.1f MB  at most 64    %s\n", megabytes,
           figure(exactly(megabytes), "MB", at_most(64), "peak memory"));
    return finish_benchmark("new_shapes");
}
