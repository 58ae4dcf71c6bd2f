#include "cli/stress_test/rig.h"

#include "support/monotonic.h"

uint64_t live_now_ns(void *state)
{
    (void)state;
    return monotonic_ns();
}

void set_live_clocks(const stress_settings *settings, kpick_context_options *options)
{
    /* A clock of the caller's own comes with no stall evidence. */
    if (settings->no_evidence)
        options->now_ns = live_now_ns;
}

kpick_status make_host_op(kpick_context *context, const char *const names[2],
                          int (*run)(void *args, const kpick_launch *launch), void *const users[2],
                          kpick_op **op)
{
    const kpick_op_desc desc = {.struct_size = sizeof desc, .name = "stress"};
    kpick_status status = kpick_op_create(context, &desc, op);
    for (size_t i = 0; status == KPICK_OK && i < 2; i++) {
        const kpick_impl_desc impl = {
            .struct_size = sizeof impl, .name = names[i], .run = run, .user = users[i]};
        status = kpick_op_add(*op, &impl);
    }
    return status;
}
