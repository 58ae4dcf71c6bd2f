#include "ops/checks.h"

#include <math.h>

forced_op force_subject(op_maker *make, const subject *who)
{
    if (!cpu_runs(who->isa))
        skip();
    kpick_context_options options = {.struct_size = sizeof options, .flags = KPICK_CONTEXT_FROZEN};
    forced_op forced;
    assert_ok(kpick_context_create(&options, &forced.context));
    assert_ok(make(forced.context, &forced.op));
    /* An unknown name would only warn, and the default would be tested in its place. */
    bool known = false;
    for (size_t i = 0; i < kpick_op_impl_count(forced.op); i++)
        known |= strcmp(kpick_op_impl_name(forced.op, i), who->impl) == 0;
    assert_true(known);
    assert_ok(kpick_force(forced.op, who->impl));
    return forced;
}

bool agrees(float actual, double expected, double tolerance)
{
    if (isnan(expected))
        return isnan(actual);
    return isinf(expected) ? actual == expected : fabs(actual - expected) <= tolerance;
}
