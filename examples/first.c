/* Two impls, raced in live calls. */
#include <kpick/kpick.h>
#include <stdio.h>
#include <string.h>

static int by_loop(void *buffer, const kpick_launch *launch)
{
    for (int64_t i = 0; i < launch->shape[0]; i++)
        ((volatile char *)buffer)[i] = 0;
    return 0;
}

static int by_memset(void *buffer, const kpick_launch *launch)
{
    memset(buffer, 0, (size_t)launch->shape[0]);
    return 0;
}

int main(void)
{
    static char buffer[65536];
    const int64_t shape[] = {sizeof buffer};
    kpick_op_desc clear = {sizeof clear, .name = "clear", .rank = 1};
    kpick_impl_desc loop = {sizeof loop, .name = "loop", .run = by_loop};
    kpick_impl_desc libc = {sizeof libc, .name = "memset", .run = by_memset};

    kpick_context *context = NULL;
    kpick_op *op = NULL;
    bool failed = kpick_context_create(NULL, &context) || kpick_op_create(context, &clear, &op) ||
                  kpick_op_add(op, &loop) || kpick_op_add(op, &libc);

    /* Every call does the work once. The first few are also trials. */
    for (int i = 0; i < 1000 && !failed; i++)
        failed = kpick_call(op, shape, buffer);

    puts(failed ? kpick_last_error() : kpick_winner(op, shape));
    kpick_context_destroy(context);
    return failed;
}
